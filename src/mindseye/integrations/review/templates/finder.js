// Going to any row, by its name or its values.
const KINDS = {
  conflict: "Corrected twice", skipped: "Skipped", doubtful: "Doubtful", corrected: "Corrected", checked: "Checked",
  drawn: "Random sample", unmarked: "Unmarked",
};

function makeFinder(go, fail) {
  const dialog = byId("finder"), box = byId("search");
  const options = new Options(box, byId("found"), ({ id }) => {
    dialog.close();
    go(id);
  });
  const line = ({ name, kind, values }) => [
    element("b", "", name), element("small", "", KINDS[kind]), element("span", "", Object.values(values).filter(Boolean).join(" · "))];

  async function search() {
    const words = box.value, found = await ask(`/rows?${new URLSearchParams({ words })}`);
    if (words !== box.value) return;
    options.offer(found, line, 0);
    say("nothing", found.length ? "" : "No row has that.");
  }
  let searching;
  box.oninput = () => { searching = search().catch(fail); };
  box.onkeydown = async (event) => {
    if (!["ArrowDown", "ArrowUp", "Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    if (event.key === "Escape") return dialog.close();
    await searching;
    options.handles(event);
  };
  return () => {
    box.value = "";
    dialog.showModal();
    box.oninput();
  };
}
