"""A stand-in for a shop's HTTP API, as shop.yaml describes it. Usage: shop_api.py PORT"""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

KEY = "demo-shop-key"
FIRST_ORDER = 9007199254740993
PRODUCTS = {
    "tea": [("green/100g", 4, 2.5), ("black/250g", 90, 3.0)],
    "coffee": [("beans/1kg", 0, 1.2)],
    "cups": [("mug", 1, 0.5)],
}
stock = {sku: count for items in PRODUCTS.values() for sku, count, _ in items}
orders: list[str] = []


class Shop(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        if self.has_key():
            categories = parse_qs(urlsplit(self.path).query)["category"][0].split(",")
            found = [item for name in categories for item in PRODUCTS.get(name, [])]
            self.answer(
                200, [{"sku": s, "stock": stock[s], "sold_per_day": n} for s, _, n in found]
            )

    def do_POST(self) -> None:
        order = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.has_key():
            sku = unquote(self.path.split("/")[2])
            stock[sku] += order["quantity"]
            self.answer(201, {**order, "id": FIRST_ORDER + len(orders)})
            orders.append(sku)

    def has_key(self) -> bool:
        if self.headers["X-Api-Key"] != KEY:
            self.answer(401, {"error": "unknown key"})
        return self.headers["X-Api-Key"] == KEY

    def answer(self, status: int, body: object) -> None:
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


if __name__ == "__main__":
    server = HTTPServer(("127.0.0.1", int(sys.argv[1])), Shop)
    print(f"The shop is at http://127.0.0.1:{server.server_port}", file=sys.stderr)
    server.serve_forever()
