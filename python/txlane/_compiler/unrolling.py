"""A GPU keeps a copy of a row in registers only if constants index it. So loops over one unroll."""

from typing import Any

from llvmlite import ir
from numba.core.controlflow import CFGraph

_MARK = "index_into_copy"


def mark_index(builder: ir.IRBuilder, index: Any) -> Any:
    return builder.add(index, index.type(0), name=_MARK)


def _successors(block: ir.Block) -> list[ir.Block]:
    last = block.terminator
    if isinstance(last, ir.SwitchInstr):
        return [last.default, *(target for _, target in last.cases)]
    return [one for one in last.operands if isinstance(one, ir.Block)]


def unroll_loops_over_copies(module: ir.Module) -> None:
    """The innermost loop around each marked index, if its count is known and it runs no verb."""
    for function in module.functions:
        blocks = function.blocks
        marked = [
            number
            for number, block in enumerate(blocks)
            if any(one.name.startswith(_MARK) for one in block.instructions)
        ]
        if not marked:
            continue
        graph, numbers = CFGraph(), {block: number for number, block in enumerate(blocks)}
        for number in range(len(blocks)):
            graph.add_node(number)
        for block, number in numbers.items():
            for target in _successors(block):
                graph.add_edge(number, numbers[target])
        graph.set_entry_point(0)
        graph.process()
        loops = {loop.header: loop for one in marked for loop in graph.in_loops(one)[:1]}
        for header, loop in loops.items():
            if any(_runs_verb(one) for number in loop.body for one in blocks[number].instructions):
                continue
            # A loop's metadata has to name itself.
            hint = ir.MDValue(module, [], str(len(module.metadata)))
            hint.operands = hint, module.add_metadata(["llvm.loop.unroll.full"])
            for latch, _ in graph.predecessors(header):
                if latch in loop.body:
                    blocks[latch].terminator.set_metadata("llvm.loop", hint)


def _runs_verb(instruction: ir.Instruction) -> bool:
    return isinstance(instruction, ir.CallInstr) and instruction.callee.name.startswith("txlane_")
