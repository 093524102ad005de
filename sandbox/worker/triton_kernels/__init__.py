"""Runs a candidate's Triton kernels: by triton-ascend on a card, and by Triton's interpreter on the emulator.

The interpreter runs a kernel as plain Python, so it has a process of its own, which is forked before the candidate is
loaded. Like a compiler, that process gets only a kernel's source, its constants and its tensors' bytes.

On a card:              triton_ascend
In the worker:          finding, launcher, description, stand_ins
In the other process:   interpreter, kernel_source, front_end, semantics, unified_buffer, rewriting, builder,
                        reductions, memory
In both:                additions, exports, errors
"""
