"""Stands in for Slack: sends a slash command, signed as Slack signs it, and prints the answer."""

import hashlib
import hmac
import sys
import time
import urllib.parse
import urllib.request
import uuid

URL = "http://127.0.0.1:8765/hooks/split"


def send(secret: str, text: str) -> str:
    fields = {
        "command": "/split",
        "text": text,
        "user_id": "U024BE7LH",
        "trigger_id": str(uuid.uuid4()),
    }
    body = urllib.parse.urlencode(fields)
    now = str(int(time.time()))
    signature = hmac.new(secret.encode(), f"v0:{now}:{body}".encode(), hashlib.sha256).hexdigest()
    headers = {"X-Slack-Request-Timestamp": now, "X-Slack-Signature": f"v0={signature}"}
    with urllib.request.urlopen(urllib.request.Request(URL, body.encode(), headers)) as response:
        answer: bytes = response.read()
    return answer.decode()


if __name__ == "__main__":
    print(send(secret=sys.argv[1], text=sys.argv[2]), end="")
