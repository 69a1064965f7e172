// Created by gitmem. `gitmem init --agent opencode` rewrites this file; `gitmem uninstall` removes it.
import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";

const COMMAND = @COMMAND@;

export const GitmemPlugin = async ({ directory }) => {
  const answers = new Map(); // by session: the last assistant text, which may be the final one
  const summaries = new Set(); // messages that hold a compaction's summary

  // Synchronous, because a headless run exits without waiting for work begun at session.idle.
  const send = (callback, input, output) => {
    spawnSync("sh", ["-c", COMMAND], {
      cwd: directory,
      input: JSON.stringify({ callback, input, output, directory, id: randomUUID() }),
      stdio: ["pipe", "ignore", "ignore"],
      timeout: 10000,
    });
  };

  const onEvent = ({ event }) => {
    const { info, part, sessionID } = event.properties ?? {};
    if (event.type === "session.created") {
      send("event", event);
    } else if (event.type === "message.updated" && info.summary === true) {
      summaries.add(info.id);
    } else if (event.type === "message.part.updated" && part.type === "tool") {
      if (!["completed", "error"].includes(part.state.status)) return;
      answers.delete(part.sessionID);
      send("event", event);
    } else if (event.type === "message.part.updated" && part.type === "text") {
      if (part.time?.end && part.text && !summaries.has(part.messageID)) {
        answers.set(part.sessionID, event);
      }
    } else if (event.type === "session.idle") {
      if (answers.has(sessionID)) send("event", answers.get(sessionID));
      answers.delete(sessionID);
      send("event", event);
    }
  };

  // An exception in a callback would abort the user's run.
  const guarded = (callback) => async (input, output) => {
    try {
      callback(input, output);
    } catch {}
  };
  const forwarded = (name) => guarded((input, output) => send(name, input, output));

  return {
    event: guarded(onEvent),
    "chat.message": forwarded("chat.message"),
    "experimental.session.compacting": forwarded("experimental.session.compacting"),
  };
};
