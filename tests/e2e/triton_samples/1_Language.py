"""What language_generated.py must compute, output by output."""

import torch


class Model(torch.nn.Module):
    def forward(self, x, y):
        a, b = x.float(), y.float()
        rounded = [(x + y) * y - x, torch.where((x > y) & (x < 0.5), -x, y.abs()), (x.view(torch.int16) ^ 1)]
        patched = a.clone()
        patched[1:3, 4:12:2] = b[2:4, 0:4] + b[5, 7]
        columns = torch.arange(40)
        in_float = [
            a.tanh() + (b.abs() + 1).pow(a) + a.erf() + torch.atan2(a, b) + a.relu() + a.sigmoid(),
            patched,
            a.flip(1) + b.sort(1, descending=True).values + a.gather(1, (columns * 7 % 40).expand(6, 40)),
            a.cumsum(1) + b.cummax(1).values + a.amax(1, keepdim=True) + b.argmax(1, keepdim=True),
            a.var(1, unbiased=False, keepdim=True) + b.amin(0) + a.sum(),
            torch.nn.functional.pad((a @ b.T), (0, 34)),
            torch.nn.functional.pad(a[1:, 3:] + b[:5, :37], (0, 3, 0, 1)),
            a * 3 + torch.where((columns > 3) & ~(columns > 30), b, 0) + (torch.arange(6)[:, None] - 3).fmod(2),
        ]
        return *rounded, *in_float, torch.zeros(4).index_add(0, columns % 4, a.sum(0)), x.amax(0)


def get_input_groups():
    return [[torch.randn(6, 40).to(t), torch.randn(6, 40).to(t)] for t in (torch.float16, torch.bfloat16)]
