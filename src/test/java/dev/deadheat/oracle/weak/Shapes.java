package dev.deadheat.oracle.weak;

import java.util.List;

/** The classic litmus tests, with no orders yet. */
final class Shapes {
  static final List<String> ALL =
      List.of(
          // Message passing
          "store x 1; store y 1 | load y; load x",
          "write a; store x 1; store y 1 | load y; read a if 1; load x",
          "write a; store x 1 | load x; write a if 1; store y 1 | load y; read a if 1",
          // Store buffering, and a lock made of it
          "store x 1; load y | store y 1; load x",
          "store x 1; load y; write a if 0 | store y 1; load x; write a if 0",
          "store x 1; load y | store y 1; load z | store z 1; load x",
          // Write-to-read and read-to-write causality
          "store x 1 | load x; store y 1 | load y; load x",
          "store x 1; store y 1 | load y; store z 1 | load z; load x",
          "store x 1 | load x; load y | store y 1; load x",
          "store x 1; store y 1 | load y; load z | store z 1; load x",
          // Independent reads of independent writes
          "store x 1 | store y 1 | load x; load y | load y; load x",
          // Release sequences, and the stores that end one
          "store x 1; store y 1 | add y 10 | load y; load x",
          "write a; store x 1; store y 1 | cas y 1 2 | load y; read a if 2; load x",
          "write a; store x 1; store y 1; store y 2 | load y; read a if 2; load x",
          "write a; store x 1; add y 1 | add y 10; write a if 1; load x",
          // Pairs of fences
          "store x 1; fence; store y 1 | load y; fence; load x",
          "write a; store x 1; fence; store y 1 | load y; fence; read a if 1; load x",
          "store x 1; fence; load y | store y 1; fence; load x",
          "store x 1 | load x; fence; load y | store y 1; fence; load x",
          "store x 1 | store y 1 | load x; fence; load y | load y; fence; load x",
          // A lock that is tried once, and a swap that fails
          "cas x 0 1; write a if 0; store y 1; store x 2 | cas x 2 3; write a if 2; load y",
          "write a; store x 1; store y 1 | cas y 0 2; read a if 1; load x",
          // Coherence, load buffering, and stores that cross
          "store x 1; store x 2; store y 1 | load y; load x; load x",
          "load x; store y 1 | load y; store x 1",
          "store x 1; store y 2; load y | store y 1; store x 2; load x",
          "store x 1; store y 1 | store y 2; load x | load y; load y");

  private Shapes() {}
}
