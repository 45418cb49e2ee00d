// A wave must export something.
// CHECK 6-10: exp null off, off, off, off done vm
// CHECK 11-12: exp* mrt0 off, off, off, off done
#version 450
layout(binding = 0) buffer Counter { uint count; };
void main() { count = 1; }
