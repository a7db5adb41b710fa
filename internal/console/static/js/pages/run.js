// The command box, beside the minions that its target reaches.

import { post } from "../api.js";
import { h, patch } from "../dom.js";
import { count, sentence } from "../format.js";
import { jobURL, remember } from "../links.js";
import { banner, confirmed, notAllowed } from "../notices.js";
import { card, chips, pageHead } from "../parts.js";
import { matches, previewer } from "../preview.js";

// A real run on more minions than this is confirmed first.
const MANY_MINIONS = 20;

const TARGET_TYPES = {
  glob: ["Glob", "web*"],
  compound: ["Compound", "web* and G@os:Debian"],
  list: ["List", "web1,web2"],
  grain: ["Grain", "os:Debian"],
  pillar: ["Pillar", "role:web"],
  pcre: ["Regular expression", "web[0-9]+"],
  ipcidr: ["Subnet", "10.0.0.0/24"],
  nodegroup: ["Node group", "frontends"],
};

const EXAMPLES = ["test.ping", "state.apply", "grains.item os", "cmd.run uptime"];

export function runPage({ session, signal, query }) {
  const head = pageHead("Run a command", "Any function that your account allows, written as for the salt command.");
  if (!session.may.run) return h("div", head, notAllowed("It may not run commands."));

  const verbatim = { required: true, autocomplete: "off", autocapitalize: "none", spellcheck: "false" };
  const pattern = h("input.mono", { ...verbatim, value: query.get("tgt"), "data-test": "run-target", "data-search": true, oninput: onTarget });
  const type = h("select", { onchange: onTarget }, Object.entries(TARGET_TYPES).map(([value, [label]]) =>
    h("option", { value, selected: value === query.get("tgt_type") }, label)));
  const command = h("input.mono", {
    ...verbatim, value: history.state?.command, placeholder: "function argument key=value", "data-test": "run-command",
  });
  const dry = h("input", { type: "checkbox", checked: history.state?.dry, "data-test": "run-dry", onchange: drawButton });
  const button = h("button.button.primary", { "data-test": "run-submit" });
  const failure = h("div.notice", { role: "alert" });
  const reach = h("div.reach", { role: "status" });
  let reached = 0;

  const target = () => ({ tgt: pattern.value.trim(), tgt_type: type.value });
  const ask = previewer(signal, (preview) => {
    reached = preview?.minions.length ?? 0;
    patch(reach, describe(preview));
    drawButton();
  });

  function onTarget() {
    pattern.placeholder = TARGET_TYPES[type.value][1];
    ask(target().tgt ? target() : null);
  }

  function drawButton() {
    patch(button, dry.checked ? "Dry run" : "Run", reached > 0 && ` on ${count(reached, "minion")}`);
  }

  function example(line) {
    const onclick = () => {
      command.value = line;
      command.focus();
    };
    return h("li", h("button", { type: "button", onclick }, line));
  }

  async function onsubmit(event) {
    event.preventDefault();
    const request = { ...target(), command: command.value, dry_run: dry.checked };
    remember("run", target(), { command: command.value, dry: dry.checked });
    patch(failure);
    button.disabled = true;
    try {
      if (await isMeant(request, signal) && !signal.aborted) location.hash = jobURL((await post("run", request)).jid);
    } catch (error) {
      patch(failure, banner("bad", h("span", { "data-test": "run-error" }, error.message)));
    }
    button.disabled = false;
  }

  drawButton();
  onTarget();
  return h("div", head, h("div.split.even",
    h("form.card.form", { onsubmit },
      h("div.pair", h("label", "Target", pattern), h("label", "Match by", type)),
      h("div.field", h("label", "Command", command), h("ul.chips", { "aria-label": "Examples" }, EXAMPLES.map(example))),
      h("label.choice", dry, h("span", "Dry run", h("small", "Show what a state run would change, and change nothing."))),
      failure,
      h("div.actions", button)),
    card("Whom it reaches", reach)));
}

// isMeant counts the minions afresh, because the preview may lag behind the typing.
async function isMeant({ tgt, tgt_type, command, dry_run }, signal) {
  if (dry_run) return true;
  const { minions } = await matches({ tgt, tgt_type }, signal);
  if (minions.length <= MANY_MINIONS) return true;
  return confirmed(`Run on ${count(minions.length, "minion")}?`,
    [h("p.muted", "This is not a dry run. It starts on all of them at once."), h("pre.output", command)], "Run it");
}

function describe(preview) {
  if (!preview) return h("p.muted", "Type a target to see its minions here, before anything runs.");
  if (preview.error) return banner("warn", sentence(preview.error));
  if (preview.minions.length === 0) return h("p.muted", "No minion matches. Check the target, and what it is matched by.");
  return [h("p", h("strong", count(preview.minions.length, "minion"))), chips(preview.minions, 20)];
}
