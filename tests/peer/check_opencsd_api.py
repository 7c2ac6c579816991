"""One client, built on Debian's OpenCSD 1.3.3 headers, gives the same on both libraries."""
import re
import tempfile
from pathlib import Path

from support.command import CommandTest
from support.encoded import encode
from support.opencsd import COMPAT, client_inputs, on_library, run

SOURCES = sorted(Path(__file__).parents[1].glob("compat/client/*.c"))
FRAMINGS = {"coresight": (0x24, 64), "raw": (0, 37), "tpiu": (0x03, 50)}  # flags, chunk size
EVERY_MODE = ["elements", "packets", "monitor", "printers"]

# What docs/compatibility.md lists as different, and words that OpenCSD added after 1.3.3.
FREE = re.compile(r"; Decoder Sync point TINFO|Idx:\d+(?=.*EO_TRACE)|(?<=VMID=0x).*(?<!\))$")

# Its layout changed after 1.3.3, or our header has no need of it.
CHANGED = {"OCSD_ERR_LAST", "OCSD_MEM_SPACE_ANY", "OCSD_PROTOCOL_BUILTIN_END", "UNSYNC_EOT",
           "OCSD_GEN_TRC_ELEM_CUSTOM", "OCSD_OPFLG_PKTDEC_COMMON", "ETE_PKT_I_COMMIT_WIN_MV",
           "OCSD_VER_MINOR", "OCSD_VER_PATCH", "ocsd_generic_trace_elem", "ocsd_etmv4_i_pkt"}
UNUSED = re.compile(r"ETM4_PKT_D|ocsd_etmv4_d_|ocsd_hndl_")


class BothLibraries(CommandTest):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.client = Path(scratch.name, "client")
        run("cc", *SOURCES, "-lopencsd_c_api", "-o", cls.client)

    def transcript(self, ours, *words):
        text = run(self.client, *words, env=on_library(ours), cwd=self.folder)
        return [FREE.sub("", line) for line in text.split("\n")]

    def compare(self, protocol, machine, features, modes, framings=FRAMINGS):
        for framing in framings:
            flags, chunk = FRAMINGS[framing]
            snapshot = encode(self.folder / framing, "--protocol", protocol, "--machine", machine,
                              "--features", features, "--framing", framing, "--size", 1500,
                              "--cores", 2 if flags else 1, "--sync-period", 500, "--processes", 3,
                              "--code-size", 4096, "--exception-period", 40)
            name, inputs = client_inputs(snapshot)
            for mode in modes:
                with self.subTest(framing=framing, mode=mode):
                    words = [mode, name, flags, chunk, 3, *inputs]
                    ours, theirs = self.transcript(True, *words), self.transcript(False, *words)
                    self.assertGreater(len(ours), 500)
                    for number, (our, their) in enumerate(zip(ours, theirs, strict=True)):
                        self.assertEqual(our, their, f"after {ours[number - 3:number]}")

    def test_calls_and_custom_decoders(self):
        for ours in True, False:
            self.assertEqual(self.transcript(ours), [""])

    def test_etm4(self):
        self.compare("etm4", "a64", "timestamps,context-ids", EVERY_MODE)

    def test_ete(self):
        self.compare("ete", "a64", "timestamps,speculation", ["elements", "printers"])

    def test_ptm(self):
        self.compare("ptm", "a32", "cycles,timestamps,context-ids", EVERY_MODE)

    def test_etm3_packets(self):
        self.compare("etm3", "a32", "timestamps,context-ids", ["packets"])

    def test_stm(self):
        self.compare("stm", "a64", "", ["printers"], ["raw"])

    def test_headers_agree_on_every_value_and_size(self):
        source = self.folder / "names.c"
        include = "#include <opencsd/c_api/opencsd_c_api.h>\n"
        source.write_text(include)
        text = run("cc", "-E", "-P", "-dD", source).partition("ocsd_trc_index_t;")[2]
        enumerators = [re.findall(r"(?:^|,)\s*(\w+)", body)
                       for body in re.findall(r"enum \w+\s*{(.*?)}", text, re.DOTALL)]
        values = sum(enumerators, re.findall(r"#define (\w+) \(?0x", text))
        types = re.findall(r"^} ?(\w+) ?;", text, re.MULTILINE)
        facts = [form.format(name) for names, form in ((values, "{}"), (types, "sizeof({})"))
                 for name in names if name not in CHANGED and not UNUSED.match(name)]
        source.write_text(include + "#include <stdio.h>\nint main(void) {" + "".join(
            f'printf("{fact} %lld\\n", (long long){fact});' for fact in facts) + "}")
        listings = []
        for flags in [], [f"-I{COMPAT}/include"]:
            run("cc", *flags, source, "-o", self.folder / "names")
            listings.append(run(self.folder / "names").splitlines())
        self.assertGreater(len(facts), 400)
        self.assertEqual(*listings)
