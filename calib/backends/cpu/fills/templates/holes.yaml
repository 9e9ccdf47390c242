# The holes of each template, as the properties of a JSON Schema. A brief shows the descriptions.
# A hole with a default may be left out. `bank` and `only_on` get their choices from the architecture.

cpu_instruction:
  asm: &asm {type: string, maxLength: 120, description: "the instruction, on one line"}
  bank: &bank {type: string, description: the kind of register that it works on}
  type:
    type: string
    enum: [uint64_t, uint32_t, uint16_t, uint8_t, double, float]
    description: the C type of one lane of the register. The integer bank has one lane, of uint64_t
  start: &number
    type: string
    pattern: '^-?(0[xX][0-9a-fA-F]{1,16}|[0-9]{1,20}(\.[0-9]{1,30})?([eE][-+]?[0-9]{1,2})?)$'
    description: the first value of lane 0 of x, in decimal or as 0x.... Lane i adds i to it, or i / 128 if it is real
  k: {<<: *number, default: "0", description: "the value of every lane of k, written likewise"}
  computes:
    type: string
    maxLength: 4000
    description: C statements that return what one instruction leaves in lane i of x
  approximate:
    type: boolean
    default: false
    description: true if it only estimates a real result, which must then be within 1/128 of `computes`
  needs: &needs
    type: string
    default: ""
    pattern: '^[a-z0-9_]{0,30}$'
    description: the flag of /proc/cpuinfo that brings the instruction, or "" if every CPU with its bank has it
  only_on:
    type: string
    default: ""
    description: the register that must hold x, for an instruction with an implicit operand. Otherwise ""
  before:
    type: array
    default: []
    maxItems: 2
    items: {type: string, maxLength: 60}
    description: set-up lines before each use, which give an implicit operand or the flags a constant. Nearly always []

cpu_chase:
  asm: *asm
  stored:
    type: string
    default: "return x;"
    maxLength: 4000
    description: C statements that return the uint64_t that a node must hold, for the load to give the address x
  needs: *needs

cpu_stream:
  asm: *asm
  access: {type: string, enum: [load, store], description: which of the stream's accesses it replaces}
  bank: *bank
  needs: *needs
