// The flame graph, and the helpers that it shares with page.js.
// Names come from users' files, so they reach the page only as text nodes.
"use strict";

const byId = id => document.getElementById(id);
const dataOf = name => JSON.parse(byId(name + "-data").textContent);
const baseName = path => path.slice(path.lastIndexOf("/") + 1);
const grouped = (
  format => number =>
    format.format(number)
)(new Intl.NumberFormat("en-US"));
const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;

// A part that is neither nothing nor everything never rounds to either.
function percent(part, whole) {
  const share = whole ? (100 * part) / whole : 0;
  if (part && share < 0.1) return "<0.1%";
  return (part < whole ? Math.min(share, 99.9) : share).toFixed(1) + "%";
}

// make("td.number", "12") is an element with a class and children.
function make(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const element = document.createElement(tag);
  element.className = classes.join(" ");
  element.append(...children);
  return element;
}

function showTips(container, linesOf) {
  const tip = byId("tip");
  container.onmouseleave = () => {
    tip.hidden = true;
  };
  container.onmousemove = event => {
    const lines = linesOf(event.target);
    tip.hidden = !lines;
    if (!lines) return;
    tip.replaceChildren(make("b", lines[0]), ...lines.slice(1).map(line => make("div", line)));
    tip.style.left =
      Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 24)) + "px";
    tip.style.top = Math.min(event.clientY + 16, innerHeight - tip.offsetHeight) + "px";
  };
}

// Each image has a hue, and its functions differ around it. What is not code is grey.
function readRoutines(rows) {
  const hues = [28, 205, 130, 268, 345, 50, 172, 232];
  const images = new Map();
  return rows.map(([name, image, start]) => {
    let hash = 0;
    for (const letter of name) hash = (hash * 31 + letter.codePointAt(0)) % 9973;
    if (image && !images.has(image)) images.set(image, hues[images.size % hues.length]);
    const colour = image
      ? `hsl(${images.get(image) - 12 + (hash % 25)} ${images.get(image) < 40 ? 90 : 58}% ${68 + (hash % 13)}%)`
      : "#cdd4de";
    return {name, image, start, colour};
  });
}

function readTree(rows, routines) {
  const path = [];
  for (const [depth, routine, total, own, calls] of rows) {
    const node = {
      depth,
      routine: routines[routine],
      total,
      own,
      calls,
      children: [],
      parent: path[depth - 1]
    };
    node.parent?.children.push(node);
    path[depth] = node;
  }
  if (path[0].children.length !== 1) return path[0];
  return Object.assign(path[0].children[0], {parent: undefined}); // the only thread
}

class FlameGraph {
  static ROW = 22;

  constructor(container, root, onPick) {
    Object.assign(this, {container, root, zoomed: root, wanted: ""});
    container.onclick = ({target: {node}}) => {
      if (!node) return;
      this.zoomed = node;
      this.draw();
      onPick(node.routine);
    };
    showTips(
      container,
      ({node}) =>
        node && [
          node.routine.name,
          node.routine.image ?? "",
          `${counted(node.total, "instruction")}, ${percent(node.total, root.total)} of all`,
          `${grouped(node.own)} in itself` +
            (node.calls ? `, over ${counted(node.calls, "call")}` : "")
        ]
    );
    addEventListener("resize", () => this.draw());
    this.draw();
  }

  matches(node) {
    return this.wanted && node.routine.name.toLowerCase().includes(this.wanted);
  }

  // Returns the instructions of the stacks that hold a match.
  highlight(text) {
    this.wanted = text.toLowerCase();
    this.draw();
    const sum = node =>
      this.matches(node)
        ? node.total
        : node.children.reduce((total, child) => total + sum(child), 0);
    return sum(this.root);
  }

  frame(node, left, width, pixels) {
    const frame = make("div.frame", pixels > 28 ? node.routine.name : "");
    frame.node = node;
    Object.assign(frame.style, {
      left: 100 * left + "%",
      width: 100 * width + "%",
      top: (node.depth - this.root.depth) * FlameGraph.ROW + "px",
      background: this.matches(node) ? "#e879f9" : node.routine.colour
    });
    frame.classList.toggle("above", node.depth < this.zoomed.depth);
    return frame;
  }

  // Frames under two pixels wide are left for a zoom to show.
  draw() {
    const frames = document.createDocumentFragment();
    const pixels = this.container.clientWidth,
      whole = this.zoomed.total || 1;
    let rows = this.zoomed.depth + 1;
    const add = (node, left) => {
      const width = node.total / whole;
      if (width * pixels < 2) return;
      rows = Math.max(rows, node.depth + 1);
      frames.append(this.frame(node, left, width, width * pixels));
      for (const child of node.children.sort((a, b) => b.total - a.total)) {
        add(child, left);
        left += child.total / whole;
      }
    };
    for (let node = this.zoomed.parent; node; node = node.parent)
      frames.append(this.frame(node, 0, 1, pixels));
    add(this.zoomed, 0);
    this.container.style.height = (rows - this.root.depth) * FlameGraph.ROW + "px";
    this.container.replaceChildren(frames);
  }
}
