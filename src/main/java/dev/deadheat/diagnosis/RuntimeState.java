package dev.deadheat.diagnosis;

import dev.deadheat.binary.Modules;
import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.Memory;
import dev.deadheat.model.run.RaceWitness;
import dev.deadheat.model.run.StepKind;
import java.util.regex.Pattern;

/**
 * Tells the own state of the C++, OpenMP and Rust runtimes from the program's objects. It goes by
 * the memory, because a runtime's code works on both. A runtime that is linked statically is known
 * by its mangled symbols.
 */
public final class RuntimeState {
  /** How the probe's names for the C++ library's state begin; see probe/state/cxx_objects.c. */
  public static final String CXX_STATE = "std::";

  private static final Pattern CXX_LIBRARY =
      Pattern.compile("/lib(stdc\\+\\+|c\\+\\+(abi)?)[.-][^/]*$");
  private static final Pattern OPENMP_LIBRARY = Pattern.compile("/lib(g?omp|iomp)5?[.-][^/]*$");
  private static final Pattern OTHER_LIBRARY =
      Pattern.compile("/lib(atomic[.-][^/]*|std-\\p{XDigit}+\\.so)$");

  private static final Pattern OPENMP_FUNCTION =
      Pattern.compile("^(GOMP_|gomp_|(_Z\\w{1,4})?__kmp)");
  private static final Pattern RUNTIME_VARIABLE =
      Pattern.compile(
          "^_ZZ?N?(St|9__gnu_cxx|14__gnu_internal|10__cxxabiv1)"
              + "|^_ZN3std|^_R(N[a-zA-Z])+C(s[0-9a-zA-Z]*_)?3std"
              + "|^(gomp_|__kmp_)");

  /** These allocate a locale's facets and caches. */
  private static final Pattern LOCALE_FUNCTION =
      Pattern.compile("^_ZNK?St(3__1)?(6locale(5_Impl|5__imp|C[12])|11__use_cache)");

  /** The only code of the C++ library that loads or stores atomically in the program's objects. */
  private static final Pattern CXX_FUNCTION_WITH_ATOMICS =
      Pattern.compile("__cxa_guard_|__call_once|__atomic_futex|__gnu_debug|_Make_ready");

  private final Modules modules;

  public RuntimeState(Modules modules) {
    this.modules = modules;
  }

  /** Whether the race is on a runtime's own state. */
  public boolean holds(RaceWitness witness) {
    boolean isInOpenMp = isOpenMp(witness.waiting().site()) && isOpenMp(witness.arriving().site());
    boolean frees =
        witness.waiting().kind() == StepKind.FREE || witness.arriving().kind() == StepKind.FREE;
    return switch (witness.memory()) {
      case Memory.Global(Site site) -> isRuntimeVariable(site);
      case Memory.Library(String name) -> name.startsWith(CXX_STATE) && !frees;
      // OpenMP also allocates for the program: a task's variables, and omp_alloc's blocks.
      case Memory.Heap heap ->
          isInOpenMp ? isOpenMp(heap.allocation().context().site()) : isOfLocale(heap) && !frees;
      case Memory.Stack _,
          Memory.EndedFrame _,
          Memory.Other _,
          Memory.Shared _,
          Memory.Descriptor _ ->
          isInOpenMp;
    };
  }

  /** Whether it is a variable of a runtime's own. */
  public boolean owns(Memory memory) {
    return memory instanceof Memory.Global(Site site) && isRuntimeVariable(site);
  }

  boolean isCxxLibrary(Site site) {
    return CXX_LIBRARY.matcher(site.module()).find();
  }

  /** Whether the site is code of the C++ library that is known to use no atomics. */
  boolean isPlainCode(Site site) {
    return isCxxLibrary(site) && !CXX_FUNCTION_WITH_ATOMICS.matcher(functionAt(site)).find();
  }

  private boolean isOpenMp(Site site) {
    return OPENMP_LIBRARY.matcher(site.module()).find()
        || OPENMP_FUNCTION.matcher(functionAt(site)).find();
  }

  /** A program holds its own copy of a library's variable that it names, such as std::cout. */
  private boolean isRuntimeVariable(Site site) {
    return isCxxLibrary(site)
        || OPENMP_LIBRARY.matcher(site.module()).find()
        || OTHER_LIBRARY.matcher(site.module()).find()
        || modules
            .of(site.module())
            .flatMap(file -> file.dataAt(site.offset()))
            .filter(symbol -> RUNTIME_VARIABLE.matcher(symbol.name()).find())
            .isPresent();
  }

  private boolean isOfLocale(Memory.Heap heap) {
    return heap.allocation().context().sites().stream()
        .anyMatch(site -> LOCALE_FUNCTION.matcher(functionAt(site)).find());
  }

  private String functionAt(Site site) {
    return modules
        .of(site.module())
        .flatMap(file -> file.functionAt(site.offset()))
        .map(ElfFile.Symbol::name)
        .orElse("");
  }
}
