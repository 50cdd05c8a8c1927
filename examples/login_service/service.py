"""The service under test: a to-do list behind a login. Run it with `python service.py PORT`."""

import json
import secrets
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

PASSWORDS = {"owner": "correct-horse-battery", "neighbour": "purple-monkey-dishwasher"}
sessions, todos = {}, {}


def answer(method, path, body, user):
    if (method, path) == ("POST", "/login"):
        if (body.get("user"), body.get("password")) not in PASSWORDS.items():
            return 401, {}
        sessions[token := secrets.token_urlsafe()] = body["user"]
        return 200, {"token": token}
    if user is None:
        return 401, {}
    if (method, path) == ("POST", "/todos"):
        todo = {"id": len(todos) + 1, "user": user, "title": body.get("title")}
        todos[f"/todos/{todo['id']}"] = todo
        return 201, todo
    if method == "GET" and todos.get(path, {}).get("user") == user:
        return 200, todos[path]
    return 404, {"message": "No such to-do."}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        user = sessions.get(self.headers.get("Authorization", "").removeprefix("Bearer "))
        status, reply = answer(self.command, self.path, body, user)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    do_POST = do_GET


if __name__ == "__main__":
    HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
