"""A step in the wire format of each provider's API: a list of server-sent events, or one JSON body."""

import json

from tests.scripted_model.steps import CACHED_TOKENS, INPUT_TOKENS, OUTPUT_TOKENS, Say, Stream


def chat_completions(step, request, number):
    if isinstance(step, Stream):
        chunks = [{"choices": [{"index": 0, "delta": {"content": content}}]} for content in step.contents]
        last = {"choices": [{"index": 0, "finish_reason": step.ending}], "usage": step.usage or None}
        return [*chunks, {"error": step.error} if step.error else last, "[DONE]"]
    if isinstance(step, Say):
        message, reason = {"content": step.text}, "length" if step.cut_off else "stop"
    else:
        function = {"name": step.name, "arguments": json.dumps(step.arguments)}
        call = {"index": 0, "id": f"call_{number}", "type": "function", "function": function}
        message, reason = {"tool_calls": [call]}, "tool_calls"
    message["role"] = "assistant"
    usage = {
        "prompt_tokens": INPUT_TOKENS,
        "completion_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
        "prompt_tokens_details": {"cached_tokens": CACHED_TOKENS},
    }
    head = {"id": f"chat_{number}", "created": 0, "model": request.body["model"]}
    if not request.body.get("stream"):
        choice = {"index": 0, "message": message, "finish_reason": reason}
        return {**head, "object": "chat.completion", "choices": [choice], "usage": usage}
    head["object"] = "chat.completion.chunk"
    return [
        {**head, "choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": reason}]},
        {**head, "choices": [], "usage": usage},
        "[DONE]",
    ]


def messages(step, request, number):
    if isinstance(step, Say):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step.text}
    else:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": step.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    usage = {
        "input_tokens": INPUT_TOKENS - CACHED_TOKENS,
        "cache_read_input_tokens": CACHED_TOKENS,
        "cache_creation_input_tokens": 0,
        "output_tokens": 1,
    }
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": request.body["model"]}
    end = {"stop_reason": "end_turn" if isinstance(step, Say) else "tool_use"}
    return [
        {"type": "message_start", "message": {**message, "content": [], "stop_reason": None, "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": end, "usage": {"output_tokens": OUTPUT_TOKENS}},
        {"type": "message_stop"},
    ]


def responses(step, request, number):
    if isinstance(step, Say):
        item = {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": step.text}],
        }
    else:
        item = {"call_id": f"call_{number}", "name": step.name}
        if isinstance(step.arguments, str):
            item |= {"type": "custom_tool_call", "input": step.arguments}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(step.arguments)}
        if step.namespace:
            item["namespace"] = step.namespace
    usage = {
        "input_tokens": INPUT_TOKENS,
        "input_tokens_details": {"cached_tokens": CACHED_TOKENS},
        "output_tokens": OUTPUT_TOKENS,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    return [
        {"type": "response.created", "response": {"id": f"resp_{number}"}},
        {"type": "response.output_item.done", "output_index": 0, "item": {"id": f"item_{number}", **item}},
        {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}},
    ]


def generate_content(step, request, number):
    said = isinstance(step, Say)
    part = {"text": step.text} if said else {"functionCall": {"name": step.name, "args": step.arguments}}
    answer = {
        "candidates": [{"index": 0, "content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": INPUT_TOKENS,
            "cachedContentTokenCount": CACHED_TOKENS,
            "candidatesTokenCount": OUTPUT_TOKENS,
            "totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS,
        },
    }
    return [answer] if ":stream" in request.path else answer


BY_PATH_ENDING = {
    "/chat/completions": chat_completions,
    "/messages": messages,
    "/responses": responses,
    ":streamGenerateContent": generate_content,
    ":generateContent": generate_content,
}
