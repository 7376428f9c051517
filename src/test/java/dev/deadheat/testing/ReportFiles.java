package dev.deadheat.testing;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;
import org.xml.sax.SAXException;

/** Reads report.sarif and junit.xml as CI would. */
public final class ReportFiles {
  private ReportFiles() {}

  public static JsonNode sarifRun(Path out) throws IOException {
    return new ObjectMapper().readTree(out.resolve("report.sarif").toFile()).requiredAt("/runs/0");
  }

  public static List<Element> junit(Path out, String tag) throws IOException {
    try {
      NodeList nodes =
          DocumentBuilderFactory.newInstance()
              .newDocumentBuilder()
              .parse(out.resolve("junit.xml").toFile())
              .getElementsByTagName(tag);
      return IntStream.range(0, nodes.getLength()).mapToObj(i -> (Element) nodes.item(i)).toList();
    } catch (ParserConfigurationException | SAXException e) {
      throw new AssertionError("junit.xml is not XML", e);
    }
  }
}
