// Draws each section from the JSON in the page.
const SHOWN_ROWS = 200;

const profile = dataOf("profile"),
  annotations = dataOf("annotations"),
  flame = dataOf("flame");
const coverage = dataOf("coverage"),
  activity = dataOf("activity"),
  stats = dataOf("stats");
const doctor = dataOf("doctor");
const routines = readRoutines(flame.routines);

function meter(part, whole) {
  const bar = make("span.meter");
  bar.style.setProperty("--share", (whole ? (100 * part) / whole : 0) + "%");
  return bar;
}

function nameCell(name, detail) {
  const cell = make("td.name", name, make("span.faint", detail));
  cell.title = name;
  return cell;
}

// `rowOf` is called only for the items that are shown.
function table(titles, items, rowOf) {
  const heads = titles.map((title, i) => make(i ? "th.number" : "th.name", title));
  const rest = items.length - SHOWN_ROWS;
  return make(
    "table",
    make("tr", ...heads),
    ...items.slice(0, SHOWN_ROWS).map(rowOf),
    rest > 0 ? make("tr", make("td.faint", `and ${grouped(rest)} more`)) : ""
  );
}

// A button for each of `modes`, which maps labels to functions. Starts with the first.
function offerModes(container, modes) {
  const buttons = Object.entries(modes).map(([label, show]) => {
    const button = make("button", label);
    button.onclick = () => {
      buttons.forEach(other => other.setAttribute("aria-pressed", other === button));
      show();
    };
    return button;
  });
  container.replaceChildren(...buttons);
  buttons[0]?.click();
}

// ---- Summary ----

function noticeOn(image) {
  if (!image.summary.bytes?.covered) return null;
  if (image.symbols === "none") return ["No symbols, so code is shown by address", image.image];
  if (image.symbols === "exported")
    return ["Stripped, so only exported functions have names", image.image];
  return image.no_lines_because && [`No source lines (${image.no_lines_because})`, image.image];
}

function drawNotices() {
  const {gaps, lost_branches: branches, unsynced_bytes: skipped} = profile.losses;
  const lacks = new Map(),
    lines = [];
  if (!profile.instructions)
    lines.push("No instructions could be decoded, so there is no profile.");
  if (gaps || branches || skipped)
    lines.push(
      `More ran than is shown: ${counted(gaps, "gap")}, ${counted(branches, "branch outcome")} ` +
        `not placed in the code, and ${percent(skipped, profile.bytes)} of the bytes skipped.`
    );
  for (const [lack, name] of coverage.images.map(noticeOn).filter(Boolean))
    lacks.set(lack, [...(lacks.get(lack) ?? []), baseName(name)]);
  for (const [lack, names] of lacks)
    lines.push(`${lack}: ${names.slice(0, 8).join(", ")}${names.length > 8 ? " and others" : ""}.`);
  if (lines.length)
    byId("notices").append(make("div.notice", ...lines.map(line => make("p", line))));
}

function drawSummary() {
  const tile = (value, label, mood = "") => make("div.tile" + mood, make("b", value), label);
  const share = (fraction, noun) =>
    fraction.total
      ? tile(percent(fraction.covered, fraction.total), `of ${grouped(fraction.total)} ${noun} ran`)
      : "";
  const faults = doctor.findings.length,
    gaps = profile.losses.gaps;

  document.title = `${activity.capture} - Sightline report`;
  byId("capture").append(activity.capture);
  byId("version").append(`Sightline ${activity.version}`);
  byId("tiles").append(
    tile(grouped(profile.instructions), "instructions"),
    tile(grouped(profile.bytes), `bytes from ${counted(stats.sources.length, "source")}`),
    share(coverage.summary.functions, "functions"),
    share(coverage.summary.lines, "lines"),
    tile(grouped(gaps), gaps === 1 ? "gap" : "gaps", gaps ? ".bad" : ""),
    faults
      ? tile(counted(faults, "fault"), "see the doctor", ".bad")
      : tile("Healthy", "no fault found", ".good")
  );
}

// ---- Hot code ----

function heatRow(count, peak, label, text) {
  const row = make(
    "tr",
    make("td.number", count ? grouped(count) : ""),
    make("td.number.faint", label),
    make(count ? "td" : "td.faint", text)
  );
  row.style.background = `rgb(var(--heat) / ${(0.42 * count) / peak})`;
  row.classList.toggle("hottest", count === peak);
  return row;
}

const textRow = (kind, label, text) =>
  make("tr." + kind, make("td"), make("td.number", label), make("td", text));

function sourceRows({code, files}) {
  const costs = files.map(() => ({}));
  let peak = 1;
  for (const [, count, , file, line] of code)
    if (file >= 0) peak = Math.max(peak, (costs[file][line] = (costs[file][line] ?? 0) + count));

  return files.flatMap(({path, lines}, file) => {
    const numbers = Object.keys({...lines, ...costs[file]}).map(Number);
    const heading = path + (Object.keys(lines).length ? "" : " (the file was not found)");
    return [
      textRow("heading", "", heading),
      ...numbers.flatMap((number, i) => [
        ...(i && numbers[i - 1] < number - 1 ? [textRow("faint", "⋮", "")] : []),
        heatRow(costs[file][number] ?? 0, peak, number, lines[number] ?? "")
      ])
    ];
  });
}

function disassemblyRows({code, files}) {
  const peak = code.reduce((most, [, count]) => Math.max(most, count), 1);
  return code.flatMap(([address, count, text, file, line], i) => {
    const before = code[i - 1],
      rows = [];
    if (before && BigInt("0x" + address) - BigInt("0x" + before[0]) > 4)
      rows.push(textRow("faint", "⋮", "never ran"));
    if (file >= 0 && (before?.[3] !== file || before[4] !== line))
      rows.push(
        textRow("quote", line, files[file].lines[line]?.trim() ?? baseName(files[file].path))
      );
    return [...rows, heatRow(count, peak, address, text)];
  });
}

function showCode(rows, annotation) {
  const box = byId("code"),
    listing = make("table");
  rows.forEach(row => listing.append(row));
  box.replaceChildren(listing, annotation.is_cut ? make("p", "The rest is too long to show.") : "");
  box.scrollTop = (box.querySelector(".hottest")?.offsetTop ?? 0) - box.clientHeight / 2;
}

let picked;

function pick(row) {
  const annotation = annotations[profile.functions.indexOf(row)],
    modes = {};
  picked = row;
  byId("listing-name").textContent = row.name;
  byId("code").replaceChildren(
    make("p", `Only the ${annotations.length} hottest functions are annotated.`)
  );
  if (annotation?.files.length) modes.Source = () => showCode(sourceRows(annotation), annotation);
  if (annotation) modes.Disassembly = () => showCode(disassemblyRows(annotation), annotation);
  offerModes(byId("listing-modes"), modes);
  for (const line of byId("functions").querySelectorAll("tr"))
    line.classList.toggle("picked", line.row === row);
}

function functionRow(row) {
  const line = make(
    "tr.pickable",
    nameCell(row.name, baseName(row.image)),
    make("td.number", grouped(row.instructions)),
    make(
      "td.number",
      percent(row.instructions, profile.instructions),
      meter(row.instructions, profile.functions[0].instructions)
    ),
    make("td.number", percent(row.inclusive, profile.instructions))
  );
  Object.assign(line, {
    row,
    tabIndex: 0,
    onclick: () => pick(row),
    onkeydown: event => {
      if (event.key === "Enter") pick(row);
    }
  });
  line.classList.toggle("picked", row === picked);
  return line;
}

function drawFunctions(key = "instructions") {
  const search = byId("function-search"),
    wanted = search.value.toLowerCase();
  const rows = profile.functions.filter(row => row.name.toLowerCase().includes(wanted));
  const list = table(
    ["Function", "Instructions", "Self", "Inclusive"],
    rows.sort((a, b) => b[key] - a[key]),
    functionRow
  );
  for (const [column, sortKey] of [
    [2, "instructions"],
    [3, "inclusive"]
  ]) {
    const head = list.rows[0].cells[column];
    head.classList.add("pickable");
    head.append(sortKey === key ? " ▾" : "");
    head.onclick = () => drawFunctions(sortKey);
  }
  search.oninput = () => drawFunctions(key);
  byId("functions").replaceChildren(list);
}

function drawFlame() {
  const graph = new FlameGraph(byId("flame"), readTree(flame.nodes, routines), routine => {
    const row = profile.functions.find(
      row => row.image === routine.image && row.start === routine.start
    );
    if (row) pick(row);
  });
  const note = byId("flame-note");
  const help = (note.textContent +=
    flame.threshold > 1
      ? ` Stacks of under ${grouped(flame.threshold)} instructions are left out.`
      : "");
  byId("flame-search").oninput = ({target: {value}}) => {
    const matched = graph.highlight(value);
    note.textContent = value
      ? `${percent(matched, graph.root.total)} of the instructions match.`
      : help;
  };
}

// ---- Coverage ----

const fractionCell = ({covered, total} = {}) =>
  total
    ? make(
        "td.number",
        make("span.faint", `${grouped(covered)} / ${grouped(total)}\u2002`),
        percent(covered, total),
        meter(covered, total)
      )
    : make("td.number.faint", "unknown");

function drawCoverage() {
  const show = (titles, items, rowOf) =>
    byId("covered").replaceChildren(table(titles, items, rowOf));
  const summarise = (title, items, cellOf) =>
    show([title, "Functions", "Lines", "Branch directions"], items, item =>
      make(
        "tr",
        cellOf(item),
        ...["functions", "lines", "branches"].map(key => fractionCell(item.summary[key]))
      )
    );
  const missed = fraction => fraction.total - fraction.covered;
  const files = coverage.images
    .flatMap(image => image.files)
    .sort((a, b) => b.summary.lines.covered - a.summary.lines.covered);
  const unfinished = coverage.images
    .flatMap(image => image.functions)
    .filter(row => missed(row.bytes) || missed(row.branches))
    .sort((a, b) => missed(b.bytes) - missed(a.bytes));
  const modes = {
    Images: () => summarise("Image", coverage.images, image => nameCell(image.image, ""))
  };

  if (files.length)
    modes.Files = () => summarise("File", files, file => nameCell(baseName(file.file), file.file));
  if (unfinished.length)
    modes["Least covered functions"] = () =>
      show(["Function", "Entered", "Bytes", "Branch directions"], unfinished, row =>
        make(
          "tr",
          nameCell(row.name, row.file ? `${baseName(row.file)}:${row.line}` : ""),
          make(row.count ? "td.number" : "td.number.bad", row.count ? grouped(row.count) : "never"),
          fractionCell(row.bytes),
          row.branches.total ? fractionCell(row.branches) : make("td")
        )
      );
  offerModes(byId("coverage-modes"), modes);
}

// ---- Sources and the doctor ----

function strip({stride, steps}) {
  const deepest = Math.max(...steps.map(step => step[2]));
  const bars = make(
    "div.strip",
    ...steps.map(([routine, thread, depth, gaps, exceptions, time], i) => {
      const bar = make("i"),
        step = make("div.step" + (gaps ? ".gap" : "") + (exceptions ? ".exception" : ""), bar);
      Object.assign(bar.style, {
        height: (85 * depth) / deepest + "%",
        background: routines[routine].colour
      });
      step.lines = [
        routines[routine].name,
        `${routines[thread].name}, ${counted(depth, "frame")} deep`,
        `from instruction ${grouped(i * stride)}` +
          (time
            ? activity.has_clock
              ? `, at ${(time / 1e9).toFixed(6)} s`
              : `, at tick ${time}`
            : ""),
        `${counted(gaps, "gap")}, ${counted(exceptions, "exception")}`
      ];
      return step;
    })
  );
  showTips(bars, target => target.closest(".step")?.lines);
  return bars;
}

function drawSources() {
  byId("activity").append(
    ...stats.sources.map((source, i) => {
      const messages = (source.elements.stm ?? 0) + (source.elements.itm ?? 0);
      const facts = [
        `ID 0x${source.trace_id.toString(16)}`,
        source.protocol,
        counted(source.bytes, "byte"),
        messages ? counted(messages, "message") : counted(source.instructions, "instruction"),
        counted(source.elements.exception ?? 0, "exception")
      ];
      const reasons = Object.keys(source.gap_reasons).join(", ");
      return make(
        "div.source",
        make("b", source.name),
        make("span.faint", facts.join(" · ") + " · "),
        source.gaps
          ? make("span.bad", `${counted(source.gaps, "gap")} (${reasons})`)
          : make("span.faint", "no gaps"),
        activity.sources[i].steps.length ? strip(activity.sources[i]) : ""
      );
    })
  );
}

function finding({cause, trace_id: id, file, offset, evidence, alternatives, cost, fix}, kind) {
  const line = (label, text) => make("p", make("span.faint", label + ": "), text);
  return make(
    kind,
    make("h3", cause + (id === null ? "" : `, ID 0x${id.toString(16)}`)),
    offset === null ? "" : line("Where", `${file}, offset ${offset}`),
    line("Evidence", evidence),
    alternatives.length ? line("Or", alternatives.join(", ")) : "",
    cost ? line("Cost", `${grouped(cost.lost)} of ${grouped(cost.total)} ${cost.unit}`) : "",
    line("Fix", fix)
  );
}

function drawDoctor() {
  byId("findings").append(
    doctor.findings.length
      ? make("p", "The page shows the capture as it is. Likeliest root cause first:")
      : make("p.good", "No fault found."),
    ...doctor.findings.map(row => finding(row, "div.finding")),
    ...doctor.notes.map(row => finding(row, "div.finding.note"))
  );
}

drawSummary();
drawNotices();
if (profile.instructions) {
  drawFlame();
  drawFunctions();
  pick(profile.functions[0]);
  drawCoverage();
} else {
  for (const id of ["stacks", "hot", "coverage"])
    byId(id).hidden = document.querySelector(`nav [href="#${id}"]`).hidden = true;
}
drawSources();
drawDoctor();
