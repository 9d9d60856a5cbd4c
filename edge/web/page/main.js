// The three views, and the events that keep them current.

import * as check from "./check.js";
import { ask, following } from "./device.js";
import { $, sentence, write } from "./dom.js";
import * as talk from "./talk.js";
import * as teach from "./teach.js";

const UNPAIRED = "Not paired. Open the link, or scan the code, that “handsay pair” shows.";
const tabs = document.querySelectorAll("nav button");

for (const tab of tabs) {
  tab.onclick = () => {
    for (const each of tabs) {
      $(each.dataset.view).hidden = each !== tab;
      if (each === tab) each.setAttribute("aria-current", "page");
      else each.removeAttribute("aria-current");
    }
    document.querySelector("main").scrollTop = 0;
    refresh();
  };
}

// A lost link is reported where the events break off.
async function refresh(isFresh = false) {
  const began = performance.now();
  const state = await ask({ type: "inquiry" }).catch(() => null);
  if (!state) return;
  write("faults", Object.values(state.standing.faults).map(sentence).join("\n"));
  if (isFresh) talk.restore(state);
  check.show(state, performance.now() - began);
}

function hear({ event }, isFirst) {
  if (isFirst) write("link", "");
  if (event) talk.hear(event);
  if (isFirst || event?.kind === "models") teach.refresh().catch(() => {});
  const isNews = ["ready", "fault", "recovered", "notice"].includes(event?.event);
  const isTick = !event || event.event === "status";
  if (isFirst || isNews || (isTick && !$("check").hidden)) refresh(isFirst);
}

function report(error) {
  write("link", error.status === 401 ? UNPAIRED : "No link to the device. Trying again…");
}

// A browser allows six connections to the device, and each scan of the code opens a tab. So hidden ones let go.
const watch = following({ type: "watch" }, hear, report, () => !document.hidden);
document.addEventListener("visibilitychange", watch);
watch();
