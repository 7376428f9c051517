package dev.deadheat.report;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.samskivert.mustache.Escapers;
import com.samskivert.mustache.Mustache;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.io.UncheckedIOException;

/** Fills the templates of report.html and junit.xml. Every value is escaped. */
final class Templates {
  private static final Mustache.Compiler COMPILER =
      Mustache.compiler()
          .emptyStringIsFalse(true)
          .withEscaper(text -> Escapers.HTML.escape(Text.plainLines(text)))
          .withLoader(Templates::open);

  private Templates() {}

  static String fill(String name, Object view) {
    try (Reader template = open(name)) {
      return COMPILER.compile(template).execute(view);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Reader open(String name) {
    return new InputStreamReader(requireNonNull(Templates.class.getResourceAsStream(name)), UTF_8);
  }
}
