// Which picture and task this tab shows, and what its buttons do.
import * as canvas from "./canvas.js";
import { $, all, element, sizeText } from "./dom.js";
import { sizeRequest, taskRequest } from "./forms.js";
import { showResults } from "./results.js";
import * as server from "./server.js";
import { showError, showStatus } from "./status.js";

const WORKING = 150, IDLE = 1500; // milliseconds between looks at the server
const forms = [...document.forms];
let state = { pictures: [], groups: [] }, token = localStorage.token, current = Number(sessionStorage.picture ?? NaN);
let shown = {}, busy = null, timer = null, asked = 0;

function chooseTask(form) {
  for (const each of forms) each.hidden = each !== form;
  $(`#tasks [value=${form.name}]`).checked = true;
  sessionStorage.task = form.name;
  canvas.showLayer(form);
  showSize(form);
}

async function showSize(form) {
  if (!("sized" in form.dataset) || !state.pictures[current]) return;
  const request = await sizeRequest(form), blank = Object.values(request.options).every((value) => value === undefined);
  const turn = (form.turn = {}), answer = await server.post(`/pictures/${current}/size`, request).catch(() => ({}));
  if (form.turn === turn) $("output", form).value = answer.size ? `Gives ${sizeText(answer.size)}` : blank ? "" : (answer.problem ?? "");
}

function showPicture(picture) {
  sessionStorage.picture = current;
  for (const form of forms) form.reset();
  $("#seed").value = "";
  $("#caption").textContent = sizeText(picture.size);
  canvas.showPicture(server.fileAddress(picture.preview), picture.size);
  const task = picture.maps ? "Material" : sessionStorage.task === "Material" ? null : sessionStorage.task;
  chooseTask(document.forms[task] ?? forms[0]);
}

async function showSubjects({ subjects, preview }, keepStrokes) {
  const image = subjects && element("img", { src: server.fileAddress(subjects) });
  await image?.decode();
  if (shown.preview === preview) canvas.showSubjects(image, keepStrokes);
}

function show() {
  if (!state.pictures[current]) current = state.pictures.length - 1;
  const picture = state.pictures[current], before = shown;
  shown = picture ?? {};
  $("#welcome").hidden = Boolean(picture);
  $("#open").hidden = $("#pictures").hidden = !picture;
  $("#downloads").hidden = !state.groups.length;
  if ($("#pictures").length !== state.pictures.length) {
    $("#pictures").replaceChildren(...state.pictures.map((each) => element("option", {}, each.title)));
  }
  if (picture && picture.preview !== before.preview) showPicture(picture);
  if (picture && picture.subjects !== before.subjects) showSubjects(picture, !before.subjects).catch(() => {});
  if ($("#pictures").selectedIndex !== current) $("#pictures").selectedIndex = current;
  showStatus(picture, current, busy);
  showResults(state);
}

async function refresh() {
  clearTimeout(timer);
  const turn = ++asked, used = localStorage.token;
  try {
    const latest = await server.state();
    if (turn !== asked) return;
    if (used !== token) forget("Preshape was restarted, so the pictures and results from before are gone.");
    [state, token] = [latest, used];
    showError("connection", null);
  } catch (error) {
    if (error instanceof server.Gone) {
      await server.begin(used).catch(() => {});
      return refresh();
    }
    showError("connection", error.message);
  }
  if (turn !== asked) return;
  show();
  timer = setTimeout(refresh, state.pictures.some((each) => each.running) ? WORKING : IDLE);
}

// A tab that never showed anything has lost nothing.
function forget(message) {
  if (sessionStorage.picture) showError("request", message);
  sessionStorage.removeItem("picture");
  showResults({ groups: [] });
}

async function attempt(doing, act) {
  busy = doing;
  showError("request", null);
  show();
  try {
    await act();
  } catch (error) {
    if (error.message !== server.LOST) showError("request", error.message);
  }
  await refresh();
  busy = null;
  show();
}

function open(what) {
  return attempt("Opening…", async () => {
    const { picture } = await server.post("/pictures", await what());
    const left = current;
    await refresh();
    if (state.pictures[left]?.running && left !== picture) await server.post(`/pictures/${left}/stop`);
    current = picture;
  });
}

const uploaded = async (files, folder) => ({ files: await Promise.all(files.map((file) => server.upload(file))), folder });

async function filesIn(folder) {
  const reader = folder.createReader(), files = [];
  for (let some; (some = await new Promise((done, failed) => reader.readEntries(done, failed))).length; ) {
    files.push(...some.filter((each) => each.isFile));
  }
  return Promise.all(files.map((each) => new Promise((done, failed) => each.file(done, failed))));
}

function onChosen(input, use) {
  input.onchange = () => {
    const files = [...input.files];
    input.value = "";
    if (files.length) use(files);
  };
}

async function submit(form, button) {
  const picture = current, request = await taskRequest(form, button), { subjects } = button.dataset;
  if (subjects) {
    const drawn = subjects === "use" ? await server.upload(await canvas.drawing(), "drawing.png") : null;
    await server.post(`/pictures/${picture}/subjects`, { drawn });
    if (!drawn) canvas.showSubjects(null, false);
  }
  const { next } = await server.post(`/pictures/${picture}/tasks`, request);
  if (request.seed !== null) $("#seed").value = next;
}

for (const form of forms) {
  const radio = element("input", { type: "radio", name: "task", value: form.name, onchange: () => chooseTask(form) });
  $("#tasks").append(element("label", {}, radio, form.name));
  form.addEventListener("input", () => showSize(form));
  form.onsubmit = (event) => {
    event.preventDefault();
    attempt("Getting ready…", () => submit(form, event.submitter));
  };
}
onChosen($("#source"), (files) => open(() => uploaded(files)));
onChosen($("#maps"), (files) => open(() => uploaded(files, "material")));
onChosen($("#sketch"), ([file]) => attempt("Opening…", async () => {
  canvas.addImage(await createImageBitmap(file).catch(() => {
    throw new Error(`That did not work: the browser cannot show ${file.name}. Save it as PNG or JPEG.`);
  }));
}));
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  if (event.target.matches?.("form input[type=file]")) return; // which takes the file itself
  event.preventDefault();
  const files = [...event.dataTransfer.files], entry = event.dataTransfer.items[0]?.webkitGetAsEntry();
  if (entry?.isDirectory) open(async () => uploaded(await filesIn(entry), entry.name));
  else if (files.length) open(() => uploaded(files));
});
addEventListener("result-chosen", (event) => open(() => ({ files: [event.detail] })));
$("#pictures").onchange = (event) => {
  current = event.target.selectedIndex;
  show();
};
$("#preset").onchange = () => ($("#full").hidden = $("#preset").value !== "paper");
$("#stop").onclick = () => attempt("Stopping…", () => server.post(`/pictures/${current}/stop`));
document.onvisibilitychange = () => document.hidden || refresh();

if (!localStorage.token) await server.begin(undefined);
token = localStorage.token;
await refresh();
const { examples, mp4 } = await server.abilities();
for (const example of examples) $("#examples").append(element("button", { onclick: () => open(() => ({ example })) }, example));
for (const option of all("[value='.mp4']")) option.disabled = !mp4;
