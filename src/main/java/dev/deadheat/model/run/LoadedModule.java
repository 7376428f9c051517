package dev.deadheat.model.run;

import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A file of code that the program has loaded.
 *
 * @param isPatched whether its hooks were put into its machine code
 * @param seenShare how much of its code has hooks, from 0 to 1
 */
public record LoadedModule(String path, boolean isPatched, double seenShare) {
  private static final Pattern INTERPOSED =
      Pattern.compile(
          "/(ld-linux|libnss_|lib(c|m|mvec|dl|rt|util|anl|resolv|pthread|gcc_s|deadheat|jemalloc|tcmalloc\\w*|mimalloc)[.-])[^/]*$");
  private static final Pattern LANGUAGE_RUNTIME =
      Pattern.compile("/lib(stdc\\+\\+|c\\+\\+(abi)?|g?omp|atomic)[.-][^/]*$");
  private static final Pattern INTERPRETER =
      Pattern.compile(
          "/(lib)?(python|perl|ruby|php|lua|tcl|tclsh)[-.\\d]*[dmt]?(\\.so[.\\d]*)?$|/lib-dynload/");

  public static Set<String> paths(List<LoadedModule> modules, Predicate<LoadedModule> which) {
    return modules.stream().filter(which).map(LoadedModule::path).collect(Collectors.toSet());
  }

  public boolean isInstrumented() {
    return seenShare > 0;
  }

  /** Whether a reader would take its frames for the program's. */
  public boolean isOwn() {
    return isInstrumented() && !(isPatched && LANGUAGE_RUNTIME.matcher(path).find());
  }

  public String fileName() {
    return fileName(path);
  }

  public static String fileName(String path) {
    return path.substring(path.lastIndexOf('/') + 1);
  }

  /**
   * The C library, the loader, the unwinder and allocators: their calls are seen, not their code.
   */
  public static boolean isInterposed(String path) {
    return INTERPOSED.matcher(path).find();
  }

  /** The program or library of a scripting language, or one of Python's own modules. */
  public static boolean isOfInterpreter(String path) {
    return INTERPRETER.matcher(path).find();
  }

  /** A name is a path, a file's name, or its start up to a dot or a dash, such as libz. */
  public static boolean isNamed(String path, String name) {
    String file = fileName(path);
    return path.equals(name)
        || file.equals(name)
        || file.startsWith(name + ".")
        || file.startsWith(name + "-");
  }
}
