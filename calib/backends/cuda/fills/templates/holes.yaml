# The holes of each template, as the properties of a JSON Schema. A brief shows the descriptions.
# A hole with a default may be left out.

gpu_instruction:
  ptx: &ptx
    type: string
    maxLength: 120
    description: the PTX opcode with all of its modifiers and types, and no operands
  operands: {type: string, maxLength: 80, description: "its operands, separated by commas"}
  bits: {type: integer, enum: [16, 32, 64], default: 32, description: "the width of the registers %0, %1 and %2"}
  start:
    type: string
    pattern: '^0[xX][0-9a-fA-F]{1,16}$'
    description: the bits that %0, %1 and %2 start with, as 0x...
  paired:
    type: boolean
    default: false
    description: if true, %1 is the chain's value from one step earlier, and not a constant
  memory:
    type: string
    default: ""
    enum: ["", shared, global]
    description: the space that [%3] points into, for an atomic on a 32-bit word. Otherwise ""

gpu_matrix: {ptx: *ptx}
gpu_chase: {ptx: *ptx}
gpu_stream: {ptx: *ptx}
