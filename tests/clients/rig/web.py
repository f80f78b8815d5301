"""A small web shop with no dependency, served by Node.js."""

import json
import subprocess

from .project import Json, Project

SERVER = """\
const fs = require("node:fs");
const routes = {};
require("./routes.js")(routes);
require("node:http").createServer((request, response) => {
  if (routes[request.url]) return routes[request.url](response);
  const file = "public" + (request.url === "/" ? "/index.html" : request.url);
  if (!fs.existsSync(file)) return response.writeHead(404).end("Not found");
  response.writeHead(200, { "content-type": file.endsWith(".js") ? "text/javascript" : "text/html" });
  response.end(fs.readFileSync(file));
}).listen(process.env.PORT);
"""
ROUTES = "module.exports = (routes) => {\n%s\n};\n"
HOME = '<h1>Shop</h1><a href="/cart.html">Cart</a>'
CART = '<h1>Cart</h1><p id="count">2 items</p>%s<script src="/cart.js"></script>'
FILES = {
    "server.js": SERVER,
    "routes.js": ROUTES % "",
    "public/index.html": HOME,
    "public/cart.html": CART % "",
    "public/cart.js": "const count = document.getElementById('count');\n",
}
BUTTON = '<button id="empty">Empty cart</button>'
WIRING = "document.getElementById('empty').onclick = () => { count.textContent = 'Nothing here'; };\n"
APP = {"app": "node server.js"}


def check(project: Project) -> Json:
    """The evidence of the gate's first check."""
    evidence: Json = json.loads(project.run("agnt", "check", "--json").stdout)["checks"][0]
    return evidence


def starts(project: Project) -> list[str]:
    """The code on which the app was started, for each time in the logs."""
    lines = [line for log in sorted(project.root.glob(".agnt/**/*.copy*.log")) for line in log.read_text().splitlines()]
    return [line.split("on a copy of ")[1].rstrip(":") for line in lines if " tour " in line]


def leftovers(project: Project) -> list[str]:
    """The processes that have this project's scratch home."""
    listing = subprocess.run(["ps", "axeww", "-o", "stat=,args="], capture_output=True, text=True, check=True).stdout
    return [line[:200] for line in listing.splitlines() if f"HOME={project.environment['HOME']}" in line]
