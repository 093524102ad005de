"""The reader of msprof's op_summary, on made-up tables in its documented format."""

import pytest

from sandbox.worker.op_summary import blocks_of, ratios_of, read_kernels

HEADER = "\ufeffDevice_id,Op Name,Task Start Time(us),Task Duration(us),Input Shapes"


def kernels_in(folder, *lines):
    (folder / "op_summary_1.csv").write_text("\n".join(lines), encoding="utf-8")
    return read_kernels(folder / "op_summary_1.csv")


@pytest.mark.parametrize("blocks", ["Block Dim", "Block Num"])
def test_ratios_are_weighted_by_duration_and_the_longest_kernel_gives_the_blocks(tmp_path, blocks):
    kernels = kernels_in(
        tmp_path,
        f"{HEADER},{blocks},Mix Block Dim,aic_mac_ratio,aiv_vec_time(us),aiv_vec_ratio,aiv_mte2_ratio,aiv_mte3_ratio",
        '0,add,1.5\t,30,"""8,16""",40,0,N/A,6,0.2,0.8,0',
        "0,matmul,40\t,10,N/A,20,0,0.6,N/A,N/A,nan,",
        "0,on_the_ai_cpu,60\t,20,N/A,N/A,N/A,N/A",
    )
    assert blocks_of(kernels) == 40
    assert ratios_of(kernels) == pytest.approx({"aic_mac": 0.15, "aiv_vec": 0.15, "aiv_mte2": 0.6})


def test_a_table_without_those_columns_still_gives_times(tmp_path):
    kernels = kernels_in(tmp_path, HEADER, "0,add,1\t,30,N/A")
    assert (kernels[0].duration_us, blocks_of(kernels), ratios_of(kernels)) == (30, 0, {})
