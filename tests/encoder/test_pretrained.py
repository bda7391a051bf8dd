import http.server
import threading

import pytest
from huggingface_hub import constants

from finflag.encoder.pretrained import locate
from finflag.errors import ModelError


def test_the_hub_is_asked_even_with_a_timeout_of_decades(monkeypatch):
    asked = []

    class EmptyHub(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            self.send_error(404)

        do_GET = do_HEAD

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), EmptyHub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{hub.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 2 * 10**9)
        with pytest.raises(ModelError, match="cannot load the encoder nobody/nothing"):
            locate("nobody/nothing")
        hub.shutdown()
    assert any(path.endswith("/config.json") for path in asked)
