// Run in a simulator to learn its version and its system.
int main(void) { return 0; }
