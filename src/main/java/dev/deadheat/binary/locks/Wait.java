package dev.deadheat.binary.locks;

/**
 * A loop that only another thread can end.
 *
 * @param node the node that rereads the memory, or the call behind which the loop lies
 * @param awaited the address of that memory
 * @param condition what the test that ends the loop depends on
 */
record Wait(int node, Value awaited, Origins condition, boolean testsEquality) {
  Expression word() {
    return awaited.expression();
  }
}
