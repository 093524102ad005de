"""Serves a model that only greets, over TLS, under this machine's name. Prints its address.

Usage: tls_model.py CERTIFICATE KEY, with the examples on PYTHONPATH.
"""

from __future__ import annotations

import socket
import ssl
import sys

from messages_server import Handler, Reply, Server

context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(sys.argv[1], sys.argv[2])
with Server((socket.gethostname(), 0), Handler) as server:
    server.model = lambda _request: Reply("Hello.")
    server.socket = context.wrap_socket(server.socket, server_side=True)
    print(f"https://{socket.gethostname()}:{server.server_port}", flush=True)
    server.serve_forever()
