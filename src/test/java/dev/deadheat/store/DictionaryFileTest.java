package dev.deadheat.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.deadheat.model.BadInputException;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DictionaryFileTest {
  @TempDir Path folder;

  private static List<String> read(Path path) {
    return DictionaryFile.read(path).stream().map(token -> new String(token, UTF_8)).toList();
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
  void readsEveryFormOfEntryAsWindowsSavesIt(String charset) throws IOException {
    String text =
        """
        \uFEFF# a comment
        kw1="plain"

          "bare"\t
        tag-a = "a\\"b\\\\c\\x41\\x0a"
        inner="say "à" # here"
        basic@0="level 0"
        rare@2="level 2"
        """;
    Path file =
        Files.writeString(
            folder.resolve("my words"), text.replace("\n", "\r\n"), Charset.forName(charset));

    assertThat(read(file))
        .containsExactly("plain", "bare", "a\"b\\cA\n", "say \"à\" # here", "level 0");
    assertThat(read(folder.resolve("my words@2"))).hasSize(6).endsWith("level 2");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "word",
        "a=\"open",
        "a=\"x\" b",
        "\"",
        "\"\\q\"",
        "\"\\x4\"",
        "\"\\\"",
        "a@b=\"x\""
      })
  void namesABadLineByItsNumber(String line) throws IOException {
    Path file = Files.writeString(folder.resolve("d"), "\"good\"\n\n" + line + "\n");
    assertThatThrownBy(() -> read(file))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining("line 3 of the dictionary " + file);
  }

  @Test
  void readsAFolderOfTokensAndRefusesNothingAtAll() throws IOException {
    assertThatThrownBy(() -> read(folder)).hasMessageContaining("holds no token");
    assertThatThrownBy(() -> read(folder.resolve("gone"))).hasMessageContaining("cannot find");
    Files.writeString(folder.resolve("b"), "\"raw\"\n");
    Files.writeString(folder.resolve("a"), "first");
    assertThat(read(folder)).containsExactly("first", "\"raw\"\n");
  }

  @Property(tries = 100, seed = "1")
  void anyBytesSurviveEscaping(@ForAll @Size(min = 1, max = 50) byte[] token) throws IOException {
    Path file = Files.createTempFile("dictionary", "");
    try {
      Files.writeString(file, "k=\"" + HexFormat.of().withPrefix("\\x").formatHex(token) + "\"");
      assertThat(DictionaryFile.read(file)).containsExactly(token);
    } finally {
      Files.delete(file);
    }
  }
}
