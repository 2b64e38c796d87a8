// Serves xs:include from memory while a schema compiles.
#include <libxml/parser.h>
#include <libxml/parserInternals.h>
#include <libxml/uri.h>
#include <string.h>

#include "bridge.h"

typedef struct source {
  struct source *next;
  char *uri, *content;
  int length;
} source;

static source *sources;
static char *first_error;
static xmlExternalEntityLoader usual_loader;

static xmlParserInputPtr load(const char *uri, const char *id, xmlParserCtxtPtr parser) {
  char *plain = xmlURIUnescapeString(uri, 0, NULL);
  source *s = sources;
  while (s && (!plain || strcmp(s->uri, plain))) s = s->next;
  xmlFree(plain);
  if (!s) return NULL;
  xmlParserInputBufferPtr content = xmlParserInputBufferCreateMem(s->content, s->length, XML_CHAR_ENCODING_NONE);
  xmlParserInputPtr input = xmlNewIOInputStream(parser, content, XML_CHAR_ENCODING_NONE);
  if (input) input->filename = (char *)xmlStrdup(BAD_CAST uri); // its own includes are relative to this
  return input;
}

static void keep_first(void *data, const xmlError *error) {
  if (!first_error && error->message && error->level != XML_ERR_WARNING) first_error = strdup(error->message);
}

void sources_begin(void) {
  usual_loader = xmlGetExternalEntityLoader();
  xmlSetExternalEntityLoader(load);
  xmlSetStructuredErrorFunc(NULL, (xmlStructuredErrorFunc)keep_first);
}

void sources_offer(char *uri, void *content, int length) {
  source *s = malloc(sizeof *s);
  if (!s) return;
  *s = (source){sources, uri, content, length};
  sources = s;
}

char *sources_end(void) {
  xmlSetStructuredErrorFunc(NULL, NULL);
  xmlSetExternalEntityLoader(usual_loader);
  while (sources) {
    source *s = sources;
    sources = s->next;
    free(s->uri);
    free(s->content);
    free(s);
  }
  char *error = first_error;
  first_error = NULL;
  return error;
}
