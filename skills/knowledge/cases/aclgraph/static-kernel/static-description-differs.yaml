id: static-description-differs
kind: knowledge
status: unreproduced
title: The call differs from what was compiled
symptom: The shape, dtype or format at run time does not match the static kernel json
keywords: [static kernel, 静态, json, 不匹配, does not match]
cause: A static kernel serves one exact shape, dtype, format and set of attributes.
fix: Compare the call with the JSON that it was compiled from, and compile that variant too.
