// SPLAT fills Y, whose low half is X, with copies of eight bytes.
#define SPLAT(bytes, X, Y) MOVQ $bytes, AX; VMOVQ AX, X; VPBROADCASTQ X, Y
