"""A web server that takes webhooks."""

import http.server
import json
import ssl
import threading
import time
from dataclasses import dataclass
from email.message import Message

from servers import free_port


@dataclass
class Post:
    time: float
    path: str
    headers: Message
    body: dict
    status: int


class Receiver:
    """`answer` gets a body, and gives a status, or a status and headers. It keeps its port from one
    start to the next. `certificate` is as RtspServer's."""

    def __init__(self, answer=lambda body: 204, certificate=None):
        self.answer, self.certificate = answer, certificate
        self.port, self.posts, self.server = free_port(), [], None
        self.url = f"http{'s' if certificate else ''}://127.0.0.1:{self.port}/hook"

    def start(self):
        receiver = self

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                answer = receiver.answer(body)
                status, headers = answer if isinstance(answer, tuple) else (answer, {})
                receiver.posts.append(Post(time.monotonic(), self.path, self.headers, body, status))
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()

            def log_message(self, *_):
                pass

        self.server = http.server.ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        self.server.handle_error = lambda *_: None
        if self.certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(f"{self.certificate}.pem", f"{self.certificate}.key")
            self.server.socket = context.wrap_socket(self.server.socket, server_side=True)
        threading.Thread(target=self.server.serve_forever, args=(0.02,)).start()
        return self

    @property
    def taken(self):
        return [post.body for post in self.posts if post.status < 300]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.server:
            self.server.shutdown()
            self.server.server_close()
