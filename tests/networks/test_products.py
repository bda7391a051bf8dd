import pytest
import torch

from finflag.networks.products import affine, weight_gradient


@pytest.mark.parametrize("as_convolutions", [True, False])
@pytest.mark.parametrize("count", [1, 255, 256, 700])
def test_products_equal_plain_ones(count, as_convolutions, monkeypatch):
    monkeypatch.setattr("finflag.networks.products._AS_CONVOLUTIONS", as_convolutions)
    torch.manual_seed(count)
    rows, weight, bias, d_output = map(torch.randn, [(count, 24), (40, 24), (40,), (count, 40)])
    torch.testing.assert_close(affine(rows, weight, bias), rows @ weight.T + bias, atol=1e-4, rtol=1e-5)
    torch.testing.assert_close(weight_gradient(d_output, rows), d_output.T @ rows, atol=1e-4, rtol=1e-5)
