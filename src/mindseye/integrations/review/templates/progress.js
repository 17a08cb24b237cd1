// How far the work has come, and what the sample says.
const figure = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;

// A screen reader hears a status again whenever it is set.
function say(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

function showProgress(state) {
  const { rows, checked, doubtful, skipped, isWritten, fault } = state;
  Object.assign(byId("bar"), { max: rows || 1, value: checked });
  say("counts", [`${figure(checked)} of ${figure(rows)} checked`, doubtful && `${figure(doubtful)} doubtful left`, skipped && `${figure(skipped)} skipped`].filter(Boolean).join(" · "));
  say("saving", fault ? "Not in the sheet yet" : isWritten ? "Saved" : "Writing the sheet…");
  byId("saving").classList.toggle("failing", Boolean(fault));
  showSample(state.sample);
  showTeaching(state);
}

function showSample({ unmarked, right, wrong, skipped, out_of_turn: outOfTurn, interval }) {
  const checked = right + wrong, isAll = checked === unmarked, percent = (share) => `${100 * share}%`;
  byId("range").hidden = !interval || isAll;
  if (interval) {
    // Outwards, so that rounding claims nothing.
    const low = Math.floor(100 * interval[0] + 1e-9), high = Math.ceil(100 * interval[1] - 1e-9);
    const share = wrong ? Math.min(99, Math.round(100 * right / checked)) : 100;
    byId("estimate").replaceChildren(element("b", "", isAll ? `${share}%` : `${low} to ${high}%`), isAll ? " were right" : " are right (95% interval)");
    say("brief", `Unmarked rows: ${isAll ? share : `${low} to ${high}`}% right`);
    Object.assign(byId("interval").style, { left: percent(interval[0]), right: percent(1 - interval[1]) });
    byId("share").style.left = percent(right / checked);
  } else {
    say("brief", "");
    say("estimate", unmarked ? "Not known yet." : "Every row was marked.");
  }
  say("drawn", [
    !checked && unmarked && `The queue mixes in a random sample of these ${counted(unmarked, "row")}.`,
    checked && `${figure(right)} of ${isAll ? `all ${figure(checked)}` : `${figure(checked)} drawn at random from ${figure(unmarked)}`} needed no change.`,
    skipped && `The interval allows for ${figure(skipped)} skipped.`,
    outOfTurn && `${figure(outOfTurn)} checked out of turn will count when drawn.`,
  ].filter(Boolean).join(" "));
}

function showTeaching({ checked, rows, goodLabels, teach }) {
  const isEnough = checked >= goodLabels || checked === rows;
  byId("command").hidden = !teach;
  byId("to-teach").hidden = !(teach && isEnough);
  byId("teaching").classList.toggle("ready", isEnough);
  say("teach", teach ?? "");
  say("labels", teach && isEnough
    ? "Add any --model that you gave predict."
    : `A checked row is a label, and ${goodLabels} are a good start.`);
}

byId("to-teach").onclick = () => byId("copy").focus();
byId("copy").onclick = async ({ target }) => {
  await navigator.clipboard.writeText(byId("teach").textContent);
  target.textContent = "Copied";
  setTimeout(() => { target.textContent = "Copy"; }, 1500);
};
