"""A scripted model on loopback, speaking each client's protocol."""

import itertools
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SUBTASK = "SUBTASK list the files"


class Model:
    """Each request plays one step: text, a tool's name and its arguments, or a function for one."""

    def __init__(self):
        self.steps, self.subagent_steps, self.prompts = [], [], []
        self.requests, self.otherwise = [], "Summary."
        self._numbers = itertools.count(1)
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"])).decode()
                kind, content = model.answer(self.path, body)
                self.send_response(200)
                self.send_header("Content-Type", kind)
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def answer(self, path, body):
        if "count_tokens" in path or "countTokens" in path:
            return "application/json", b'{"input_tokens": 10, "totalTokens": 10}'
        self.requests.append(body)
        is_main = any(prompt in body for prompt in self.prompts)
        steps = self.subagent_steps if SUBTASK in body and not is_main else self.steps
        # A request with no tools is for a title or a summary, and uses up no step.
        step = steps.pop(0) if steps and json.loads(body).get("tools") else self.otherwise
        if callable(step):
            step = step()
        number = next(self._numbers)
        if ":generateContent" in path:
            return "application/json", json.dumps(_gemini(step, number)[0]).encode()
        speak = next(speak for part, speak in _PROTOCOLS.items() if part in path)
        lines = [
            (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}"
            for event in speak(step, number)
        ]
        lines += ["data: [DONE]"] if speak is _chat else []
        return "text/event-stream", "".join(f"{line}\n\n" for line in lines).encode()


def _anthropic(step, number):
    if isinstance(step, str):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
    else:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": step[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step[1])}
    usage = {"input_tokens": 100, "output_tokens": 10}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "scripted"}
    reason = "end_turn" if isinstance(step, str) else "tool_use"
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(step, number):
    if isinstance(step, str):
        content = [{"type": "output_text", "text": step}]
        item = {"type": "message", "role": "assistant", "id": f"msg_{number}", "content": content}
    elif isinstance(step[1], str):
        item = {"type": "custom_tool_call", "name": step[0], "input": step[1]}
    else:
        item = {"type": "function_call", "name": step[0], "arguments": json.dumps(step[1])}
        item |= {"namespace": step[2]} if step[2:] else {}
    item |= {} if isinstance(step, str) else {"call_id": f"call_{number}"}
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    done = {"id": f"resp_{number}", "status": "completed", "output": [item], "usage": usage}
    return [
        {"type": "response.created", "response": {"id": f"resp_{number}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": done},
    ]


def _gemini(step, number):
    if isinstance(step, str):
        part = {"text": step}
    else:
        part = {"functionCall": {"name": step[0], "args": step[1]}}
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": usage}]


def _chat(step, number):
    if isinstance(step, str):
        delta, reason = {"content": step}, "stop"
    else:
        # Some providers give every call one id, so this one does too.
        function = {"name": step[0], "arguments": json.dumps(step[1])}
        call = {"index": 0, "id": "call_0", "type": "function", "function": function}
        delta, reason = {"tool_calls": [call]}, "tool_calls"
    return [
        {"id": f"chat_{number}", "choices": [{"index": 0, "delta": {"role": "assistant"} | delta}]},
        {"id": f"chat_{number}", "choices": [{"index": 0, "delta": {}, "finish_reason": reason}]},
        {"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 10}},
    ]


_PROTOCOLS = {
    "/messages": _anthropic,
    "/responses": _responses,
    ":streamGenerateContent": _gemini,
    "/chat/completions": _chat,
}
