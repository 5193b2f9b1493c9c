# python3 lookup.py ws://127.0.0.1:7410 Norway Peru
import json, subprocess, sys

command = ["npx", "helix-ot", "get", "--sender", sys.argv[1], "--one-server", "--stdin"]
with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as child:
    for key in sys.argv[2:]:
        print(json.dumps({"key": key}), file=child.stdin, flush=True)
        answer = json.loads(child.stdout.readline() or sys.exit("helix-ot has stopped"))
        if "error" in answer: sys.exit(answer["error"])
        print(answer.get("record", "not found"))
