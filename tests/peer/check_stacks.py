"""Real programs give the stacks that their source implies, and real consumers read the exports."""
import base64
import html
import json
import re

from support import material
from support.browser import page_at
from support.command import sightline, sightline_json
from support.encoded import encode
from support.samples import DEMO, E
from support.stacks import Program, StackTest, folded
from support.traced import ARM64_GCC, ARMHF_GCC, run, trace

SPEEDSCOPE = "speedscope@1.25.0"
SOURCE = r"""
#include <setjmp.h>
#include <stdlib.h>
#define KEPT __attribute__((noipa))
static jmp_buf escape;
static volatile int sink;
KEPT void own_leaf(void) { sink++; }
KEPT void own_tail(void) { sink++; own_leaf(); }
KEPT void own_recurse(int n) { if (n) own_recurse(n - 1); else own_leaf(); sink++; }
KEPT void own_throw(void) { longjmp(escape, 1); }
KEPT void own_try(int n) {
    if (n == 2 && setjmp(escape)) own_leaf(); else if (n) own_try(n - 1); else own_throw();
    sink++;
}
KEPT int own_order(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
int main(void) {
    int numbers[] = {2, 1};
    own_tail();
    own_recurse(2);
    own_try(3);
    qsort(numbers, 2, sizeof *numbers, own_order);
    return sink < 0;
}
"""
KNOWN = {"main", "main;tail", "main;leaf", "main;order",
         *("main" + ";recurse" * n for n in (1, 2, 3)), "main;recurse;recurse;recurse;leaf",
         *("main" + ";try" * n for n in (1, 2, 3, 4)), "main;try;try;try;try;throw",
         "main;try;try;leaf"}


class KnownStacks(StackTest):
    def check(self, qemu, protocols, *compiler):
        program = self.folder / "program"
        run(*compiler, "-O2", "-static", "-xc", "-", "-o", program, text=SOURCE)
        log = trace(program, qemu=qemu).with_suffix(".log")
        for protocol in protocols:
            with self.subTest(protocol):
                stacks = folded(encode(self.folder / protocol, "--protocol", protocol, "--features",
                                       "return-stack", "--program", program, "--log", log),
                                "--image", program)
                own = {";".join(re.findall(r"(?:;own_|;(?=main\b))(\w+)", stack))
                       for stack in stacks}
                self.assertEqual(own - {""}, KNOWN)
                self.assertEqual({stack.split(";")[0] for stack in stacks}, {"_start"})

    def test_arm64(self):
        self.check("qemu-aarch64", ["etm4"], ARM64_GCC)

    def test_thumb(self):
        self.check("qemu-arm", ["ptm", "etm3"], ARMHF_GCC, "-mthumb")

    def test_arm(self):
        self.check("qemu-arm", ["etm4"], ARMHF_GCC, "-marm")


class Consumers(StackTest):
    def test_callgrind_annotate_agrees_with_the_profile(self):
        path = self.folder / "callgrind.out"
        sightline("profile", DEMO, "--format", "callgrind", "-o", path)
        functions = sightline_json("profile", "--inclusive", DEMO)["functions"]
        rows = {row["name"]: row for row in functions}
        for option, key, names in (("no", "instructions", rows),
                                   ("yes", "inclusive", ["main", "partition"])):
            text = run("callgrind_annotate", "--threshold=100", f"--inclusive={option}", path,
                       folder=DEMO.parent)
            self.assertNotRegex(text, "(?i)warning|uninitialized")
            self.assertIn("steps++;", text)
            for name in names:
                self.assertRegex(text, rf"\n *{rows[name][key]:,} \(.*\) +\S+:{name} ")

    def speedscope_shows(self, name, *words):
        home = material.cached(SPEEDSCOPE, lambda folder: run(
            "npm", "install", "--no-audit", "--no-fund", "--ignore-scripts", "--prefix", folder,
            SPEEDSCOPE))
        content = base64.b64encode(sightline(*words, DEMO).stdout.encode()).decode()
        loader = self.folder / "load.js"
        loader.write_text("window.alert = text => { throw text; };"
                          f"speedscope.loadFileFromBase64('{name}', '{content}')")
        page = page_at((home / "node_modules/speedscope/dist/release/index.html").as_uri() +
                       f"#localProfilePath={loader}&view=sandwich")
        return re.sub(r"(<[^>]*>)+", " ", page)

    def test_speedscope_reads_folded_stacks(self):
        self.assertRegex(self.speedscope_shows("demo.folded", "profile", "--format", "folded"),
                         r"24,482 \(18%\) 16,537 \(12%\) partition")

    def test_speedscope_reads_the_timeline(self):
        self.assertRegex(self.speedscope_shows("demo.json", "timeline", "--axis", "instructions"),
                         r"24.48µs \(18%\) 16.54µs \(12%\) partition")


class Page(StackTest):
    def answers(self, script, *words):
        """Opens the report, and then runs `script`, which returns the answers."""
        page = self.folder / "report.html"
        text = sightline("report", *words).stdout
        self.assertNotRegex(text, r"(src|href)=\"[^#]|url\(|@import")
        page.write_text(text + """<script>
            const all = query => [...document.querySelectorAll(query)];
            const texts = query => all(query).map(element => element.textContent);
            const click = (query, text) =>
                all(query).find(e => e.textContent.startsWith(text)).click();
            document.body.append(make("output", JSON.stringify((() => {%s})())));
            </script>""" % script)
        output = re.findall("<output.*>(.*)</output>", page_at(page.as_uri()))[-1]
        return json.loads(html.unescape(output))

    def test_the_demos_report_answers_to_clicks(self):
        seen = self.answers("""
            const seen = {frames: texts(".frame"), source: texts(".hottest")};
            click(".frame", "check_order");
            Object.assign(seen, {zoomed: texts(".frame"), picked: texts("#listing-name")});
            click("button", "Disassembly");
            click("button", "Least covered");
            Object.assign(byId("flame-search"), {value: "sieve"}).dispatchEvent(new Event("input"));
            return {...seen, code: texts("#code td"), least: texts("#covered td")[0],
                    note: texts("#flame-note"), steps: all(".step").length,
                    doctor: texts("#findings")};
            """, DEMO)
        self.assertIn("quicksort", seen["frames"])
        self.assertRegex(seen["source"][0], r"^42,576.*return n % 2")
        self.assertEqual(seen["zoomed"][-2:], ["check_order", "interpret"])
        self.assertNotIn("quicksort", seen["zoomed"])
        self.assertEqual(seen["picked"], ["check_order"])
        self.assertIn("ret", seen["code"])
        self.assertRegex(seen["least"], "^report_disorder")
        self.assertEqual(seen["note"], ["8.9% of the instructions match."])
        self.assertEqual((seen["steps"], seen["doctor"]), (300, ["No fault found."]))

    def test_names_stay_text_and_losses_show(self):
        name = "</script><img/src=x><!--"
        program = Program({"main": "blr, blr", name: "nop, nop, ret"})
        steps = program.trace(f"on:main >{name} >main+1 >nowhere") + E * 200
        seen = self.answers("""return {frames: texts(".frame"), images: all("img").length,
            notices: texts("#notices")[0], gaps: all(".step.gap").length,
            findings: texts(".finding h3")};""", *self.traced(program, steps))
        self.assertIn(name, seen["frames"])
        self.assertEqual((seen["images"], seen["gaps"]), (0, 1))
        self.assertRegex(seen["notices"], "More ran than is shown: 1 gap.*No source lines")
        self.assertRegex(seen["findings"][0], "^missing-image")
