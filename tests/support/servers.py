"""Mock servers on loopback."""

import contextlib
import json
import socket
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, unquote, urlsplit

DROP = object()


@contextlib.contextmanager
def serve(respond):
    """`respond(request)` gives a body, (status, body), (status, body, headers) or DROP. Requests are recorded."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def handle_any(self):
            url = urlsplit(self.path)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            request = SimpleNamespace(method=self.command, path=unquote(url.path), query=dict(parse_qsl(url.query)))
            vars(request).update(headers=self.headers, body=body, time=time.monotonic())
            requests.append(request)
            answer = respond(request)
            if answer is DROP:
                return
            status, content, *headers = answer if isinstance(answer, tuple) else (200, answer)
            content = content if isinstance(content, bytes | str) else json.dumps(content)
            content = content.encode() if isinstance(content, str) else content
            with contextlib.suppress(OSError):  # the client may have timed out
                self.send_response(status)
                for name, value in {"Content-Length": len(content), **(headers[0] if headers else {})}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(b"" if self.command == "HEAD" else content)

        do_GET = do_POST = do_PUT = do_HEAD = handle_any

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}", requests=requests)
    finally:
        server.shutdown()
        server.server_close()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextlib.contextmanager
def running(command, port, **options):
    """Start a server of ours, and wait until it listens."""
    process = subprocess.Popen(list(map(str, command)), **options)
    try:
        for _ in range(900):
            with socket.socket() as probe:
                if process.poll() is not None or probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.2)
        assert process.poll() is None, "the server stopped"
        yield f"http://127.0.0.1:{port}"
    finally:
        process.kill()
        process.wait()


def lookup_record(app_id, **fields):
    record = {"wrapperType": "software", "kind": "software", "trackId": int(app_id), "trackName": f"App {app_id}"}
    text = "Casino slots poker with friends. Jackpot chips roulette play."
    return {**record, "description": text, "contentAdvisoryRating": "4+", "advisories": [], **fields}


def play_page(
    app_id, description="Play <b>casino</b> slots.<br>Poker &amp; roulette with friends.", rating="Teen", icon=None
):
    app = [None] * 100
    app[0], app[68], app[77], app[72] = [f"App {app_id}"], ["Example Studio"], [app_id], [[None, description]]
    app[9] = [rating, None, [None, "Simulated Gambling, Mild Language"], [None, "Users Interact"]]
    app[13], app[79], app[95] = ["1,000+", 1000], [[["Casino"]]], [[None, None, None, [None, None, icon]]]
    data = json.dumps([None, [None, None, app]])
    call = f"AF_initDataCallback({{key: 'ds:5', hash: '1', data:{data}, sideChannel: {{}}}});"
    return f"<!doctype html><script>{call}</script>"


def on_two_ranks(*command):
    return [
        "accelerate",
        "launch",
        "--multi_gpu",
        "--num_processes",
        "2",
        "--main_process_port",
        str(free_port()),
        *command,
    ]
