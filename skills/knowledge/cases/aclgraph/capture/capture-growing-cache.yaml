id: capture-growing-cache
kind: knowledge
status: unreproduced
title: A growing KV cache forces new captures
symptom: The graph is captured again whenever the kv-cache shape grows
keywords: [kv-cache, kv cache, captured again, re-capture, 预分配]
cause: A graph holds fixed shapes and addresses.
fix: Allocate the cache once at its largest, and pass the length in use as data.
