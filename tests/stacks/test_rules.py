"""What each kind of control flow does to a stack."""
from support.loops import SYNC, timestamp
from support.samples import RESERVED
from support.stacks import UNKNOWN, Program, StackTest, folded

PROGRAM = Program({
    "main": "blr, blr, nop, b main",
    "f": "nop, blr, nop, ret",
    "g": "blr, ret",
    "leaf": "nop, ret",
    "tail": "nop, b leaf",
    "stub": "br",
    "longjmp": "br",
    "falls": "nop",
    "into": "nop, ret",
    "vector": "bl leaf, eret",
})
IRQ = "[exception IRQ]"
TIMESTAMPS = 0x8C1


class Rules(StackTest):
    def stacks(self, steps, **how):
        return folded(*self.traced(PROGRAM, PROGRAM.trace(steps), **how))

    def test_calls_and_returns(self):
        self.assertEqual(self.stacks("on:main >f >leaf >f+2 >main+1 >leaf >main+2"),
                         {"main": 2, "main;f": 4, "main;f;leaf": 2, "main;leaf": 2})

    def test_recursion(self):
        self.assertEqual(self.stacks("on:main >g >g >leaf >g+1 >g+1 >main+1 >leaf"),
                         {"main": 2, "main;g": 2, "main;g;g": 2, "main;g;g;leaf": 2})

    def test_a_tail_call_takes_its_callers_place(self):
        self.assertEqual(self.stacks("on:main >tail E >main+1 >stub >leaf >main+2 E"),
                         {"main": 4, "main;tail": 2, "main;stub": 1, "main;leaf": 4})

    def test_code_that_runs_into_the_next_function(self):
        self.assertEqual(self.stacks("on:main >falls >main+1 >falls >main+2 E"),
                         {"main": 4, "main;falls": 2, "main;into": 4})

    def test_longjmp_finds_the_frame_that_called_setjmp(self):
        program = Program({"main": "bl r, b main", "r": "blr, blr, ret", "setjmp": "ret",
                           "longjmp": "br"})
        steps = "on:main E >setjmp >r+1 >r >r >longjmp >r+1 >setjmp"
        self.assertEqual(folded(*self.traced(program, program.trace(steps))),
                         {"main": 1, "main;r": 3, "main;r;setjmp": 1, "main;r;r": 1,
                          "main;r;r;r": 1, "main;r;r;r;longjmp": 1})

    def test_a_throw_lands_in_a_function_on_the_stack(self):
        self.assertEqual(self.stacks("on:main >f >g >longjmp >f+3 >main+1 >leaf"),
                         {"main": 2, "main;f": 3, "main;f;g": 1, "main;f;g;longjmp": 1})

    def test_a_landing_that_fits_two_frames_is_not_guessed(self):
        stacks = self.stacks("on:main >f >f >g >longjmp >f+3 >main+1 >leaf")
        self.assertEqual(stacks[f"{UNKNOWN};main;f"], 1)

    def test_returns_reveal_the_callers_of_a_trace_that_starts_deep(self):
        self.assertEqual(self.stacks("on:leaf+1 >g+1 >f+2 >main+1 >leaf"),
                         {f"{UNKNOWN};main": 1, f"{UNKNOWN};main;f": 2,
                          f"{UNKNOWN};main;f;g": 1, f"{UNKNOWN};main;f;g;leaf": 1})

    def test_an_interrupt_nests_in_what_it_struck(self):
        steps = "on:main >f irq:f+1 at:vector E >vector+1 >f+1 >leaf >f+2"
        self.assertEqual(self.stacks(steps),
                         {"main": 1, "main;f": 2, "main;f;leaf": 2, f"main;f;{IRQ};vector": 2,
                          f"main;f;{IRQ};vector;leaf": 2})

    def test_an_interrupt_between_a_call_and_its_callee(self):
        stacks = self.stacks("on:main >leaf irq:leaf at:vector+1 >leaf >main+1 >f")
        self.assertEqual(stacks, {"main": 2, "main;leaf": 2, f"main;{IRQ};vector": 1})

    def test_an_untraced_handler_leaves_the_stack_as_it_was(self):
        self.assertEqual(self.stacks("on:main >f irq:f+1 on:f+1 >leaf >f+2"),
                         {"main": 1, "main;f": 2, "main;f;leaf": 2})

    def test_a_handler_that_switches_tasks_loses_the_stack(self):
        stacks = self.stacks("on:main >f irq:f+1 at:vector+1 >g >leaf")
        self.assertEqual(stacks[f"{UNKNOWN};g"], 1)

    def test_tracing_that_resumes_elsewhere_loses_the_stack(self):
        self.assertEqual(self.stacks("on:main >tail E on:g+1 E"),
                         {"main": 1, "main;tail": 2, f"{UNKNOWN};g": 1})

    def test_a_call_out_of_an_address_filter(self):
        self.assertEqual(self.stacks("on:main >f E on:f+2 >main+1 >f"), {"main": 2, "main;f": 4})

    def test_a_gap_loses_the_stack_even_if_the_address_fits(self):
        trace = PROGRAM.trace("on:main >tail E") + RESERVED + SYNC + PROGRAM.trace("on:leaf E")
        self.assertEqual(folded(*self.traced(PROGRAM, trace)),
                         {"main": 1, "main;tail": 2, f"{UNKNOWN};leaf": 2})

    def test_missing_code_that_calls_back_and_returns(self):
        self.assertEqual(self.stacks("on:main >nowhere >leaf >nowhere+1 >main+1 >f"),
                         {"main": 2, "main;[missing code];leaf": 2})

    def test_a_stripped_program_names_functions_by_address(self):
        self.assertEqual(self.stacks("on:main >leaf >main+1 >f", stripped=True),
                         {"program+0x400000": 2,
                          f"program+0x400000;program+{PROGRAM.at('leaf'):#x}": 2})

    def test_stacks_are_cut_at_the_depth_limit(self):
        stacks = self.stacks("on:main" + " >g" * 1500 + " >leaf" + " >g+1" * 1500 + " >main+1 >f")
        self.assertEqual(stacks["main"], 2)
        self.assertEqual(stacks["main" + ";g" * 1023 + ";[deeper calls];g"], 2 * (1500 - 1023))
        self.assertEqual(stacks["main" + ";g" * 1023 + ";[deeper calls];leaf"], 2)

    def test_endless_recursion_drops_the_stack(self):
        program = Program({"main": "bl f", "f": "bl f"})
        stacks = folded(*self.traced(program, program.trace("on:main" + " E" * 70000)))
        self.assertEqual(sum(stacks.values()), 70000)
        self.assertEqual(stacks[f"{UNKNOWN};f"], 1)

    def test_each_thread_has_its_own_stack(self):
        trace = PROGRAM.trace("on:main >f irq:f+1", thread=1) + \
            PROGRAM.trace("on:main >tail irq:tail+1", thread=2) + \
            PROGRAM.trace("on:f+1 >leaf E", thread=1)
        self.assertEqual(folded(*self.traced(PROGRAM, trace), "--by", "thread"),
                         {"context 0x1;main": 1, "context 0x1;main;f": 2,
                          "context 0x1;main;f;leaf": 2,
                          "context 0x2;main": 1, "context 0x2;main;tail": 1})

    def test_a_thread_keeps_its_stack_from_core_to_core(self):
        """The second core's turn lies between the first's two, but its earlier timestamp not."""
        first = PROGRAM.trace("on:main >f irq:f+1", thread=1, time=20) + \
            PROGRAM.trace("on:leaf+1 >g+1 >f+2", thread=1, time=40)
        second = timestamp(10) + PROGRAM.trace("on:f+1 >g >leaf irq:leaf+1", thread=1, time=30)
        self.assertEqual(folded(*self.traced(PROGRAM, first, second, config=TIMESTAMPS)),
                         {"main": 1, "main;f": 2, "main;f;g": 2, "main;f;g;leaf": 2})
