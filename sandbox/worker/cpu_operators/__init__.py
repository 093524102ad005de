"""CPU versions of torch_npu's operators, written from the vendor's documentation. `table.py` lists them.

Each has the parameters of the vendor's schema. It computes in float32, or in float64 if it is given that.
"""
