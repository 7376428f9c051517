package dev.deadheat.testing;

import java.nio.file.Path;

/** The real compilers behind the wrappers. */
public enum Toolchain {
  GCC("gcc", "g++"),
  CLANG("clang", "clang++");

  private final String cc;
  private final String cxx;

  Toolchain(String cc, String cxx) {
    this.cc = cc;
    this.cxx = cxx;
  }

  public String cc() {
    return cc;
  }

  /** A shell in which the wrappers use this toolchain. */
  public Shell in(Path directory) {
    return Shell.in(directory).env("DEADHEAT_CC", cc).env("DEADHEAT_CXX", cxx);
  }
}
