"""An MCP server whose answer shows that its command went through a shell. Without the SDK it starts at once."""

import json
import os
import sys

SCHEMA = {"type": "object", "properties": {"question": {"type": "string"}}}

for request in map(json.loads, sys.stdin):
    params = request.get("params") or {}
    text = f"{params.get('arguments', {}).get('question')}: {os.environ['SECRET']}"
    result = {
        "initialize": {
            "protocolVersion": params.get("protocolVersion"),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "oracle", "version": "1"},
        },
        "tools/list": {"tools": [{"name": "ask", "description": "Answers.", "inputSchema": SCHEMA}]},
        "tools/call": {"content": [{"type": "text", "text": text}]},
    }.get(request.get("method"))
    answer = {"result": result} if result else {"error": {"code": -32601, "message": "no such method"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
