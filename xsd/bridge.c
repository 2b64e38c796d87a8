#include "bridge.h"

#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <libxml/parserInternals.h>
#include <libxml/xmlschemas.h>
#include <string.h>

// SAX2 passes each attribute as five pointers.
enum { LOCAL_NAME, PREFIX, URI, VALUE, VALUE_END, ATTRIBUTE_FIELDS };

struct bridge {
  const xmlChar *uri; // of the schema's elements, if they have one
  xmlParserCtxtPtr parser;
  xmlSchemaValidCtxtPtr validation;
  xmlSchemaSAXPlugPtr plug;
  xmlSAXHandlerPtr validator; // the plug's handlers, which ours forward to
  void *validator_data;

  name *names;
  int name_count;
  size_t max_value;

  int open[MAX_DEPTH], depth; // the known elements that are open
  int unknown_depth;          // how deep inside an unknown element
  // After a fault the validator may pass over the rest of an element, and then
  // its silence proves nothing. This is the depth of that element, or 0.
  int suspect_depth;
  int starting, root_closed, ending, stopped, stray_reported;
  int fed, has_utf8_mark;
  int last_line; // the parser's, at the last text
  size_t offset;
  buffer value, events, text;

  size_t root_children; // how many have started
  size_t child_end;     // the offset at which the last of them ended
  buffer context;
};

static void stop(bridge *b) {
  b->stopped = 1;
  xmlStopParser(b->parser);
}

static int reserve(buffer *to, size_t more) {
  if (to->length + more <= to->capacity) return 1;
  size_t capacity = 2 * (to->length + more);
  char *data = realloc(to->data, capacity);
  if (!data) return 0;
  to->data = data;
  to->capacity = capacity;
  return 1;
}

static void append(buffer *to, const void *data, size_t length) {
  if (length) memcpy(to->data + to->length, data, length);
  to->length += length;
}

// Room for one more event is always kept, so running out of memory is reported.
static void emit(bridge *b, int kind, int id, int line, const void *text, size_t length) {
  if (b->stopped) return;
  if (!reserve(&b->events, 2 * sizeof(event)) || !reserve(&b->text, length)) {
    kind = EVENT_REFUSED, id = REFUSED_MEMORY, length = 0;
  }
  event e = {kind, id, line, length, 0};
  if (kind == EVENT_START || kind == EVENT_END || kind == EVENT_UNKNOWN_ELEMENT) {
    xmlParserInputPtr in = b->parser->input;
    size_t offset = in->consumed + (in->cur - in->base);
    e.advance = offset - b->offset;
    b->offset = offset;
  }
  append(&b->events, &e, sizeof e);
  append(&b->text, text, length);
  b->stopped = kind == EVENT_BROKEN || kind == EVENT_REFUSED;
}

static int line_now(bridge *b) { return xmlSAX2GetLineNumber(b->parser); }

static void refuse(bridge *b, int reason) {
  emit(b, EVENT_REFUSED, reason, line_now(b), NULL, 0);
  stop(b);
}

// The parser's line is that of the tag's end. People look for its start.
static int line_of_tag(bridge *b) {
  xmlParserInputPtr in = b->parser->input;
  const xmlChar *at = in->cur;
  int line = in->line;
  if (line == b->last_line) return line;
  while (at > in->base && *--at != '<') line -= *at == '\n';
  return line;
}

static int is_space(xmlChar c) { return c == ' ' || c == '\n' || c == '\t' || c == '\r'; }

static void trim(const xmlChar **from, const xmlChar **to) {
  while (*from < *to && is_space(**from)) ++*from;
  while (*from < *to && is_space((*to)[-1])) --*to;
}

// Names are interned in the parser's dictionary, so pointers can be compared.
static int find(bridge *b, int first, int count, const xmlChar *text) {
  for (int id = first; id < first + count; id++)
    if (b->names[id].text == text) return id;
  return -1;
}

// A name in a namespace is reported as {namespace}name.
static void unknown(bridge *b, int kind, int line, const xmlChar *text, const xmlChar *uri) {
  xmlChar full[512];
  if (uri) {
    xmlStrPrintf(full, sizeof full, "{%s}%s", uri, text);
    text = full;
  }
  emit(b, kind, 0, line, text, xmlStrlen(text));
}

static int is_schema_hint(const xmlChar **attribute) {
  return xmlStrEqual(attribute[URI], BAD_CAST "http://www.w3.org/2001/XMLSchema-instance") &&
         (xmlStrEqual(attribute[LOCAL_NAME], BAD_CAST "noNamespaceSchemaLocation") ||
          xmlStrEqual(attribute[LOCAL_NAME], BAD_CAST "schemaLocation"));
}

// Most of the validator's time would go on the same few values, such as
// Taxable="true". So an optional attribute is not shown to it again with a value
// that it has passed. This returns where to remember the value, or NULL.
static short_value *memory_for(name *attribute, const xmlChar *text, size_t length, short_value *value) {
  if (!(attribute->flags & NAME_REMEMBERS) || length > LONGEST_REMEMBERED) return NULL;
  if (!attribute->valid) attribute->valid = calloc(REMEMBERED_VALUES, sizeof *attribute->valid);
  if (!attribute->valid) return NULL;
  *value = (short_value){0, (uint64_t)length << 56};
  for (size_t i = 0; i < length; i++) *(i < 8 ? &value->low : &value->high) |= (uint64_t)text[i] << 8 * (i % 8);
  return &attribute->valid[((value->low ^ value->high) * 0x9e3779b97f4a7c15u >> 32) % REMEMBERED_VALUES];
}

static void add_context(bridge *b, const xmlChar *text) {
  if (!text) text = BAD_CAST "";
  size_t size = xmlStrlen(text) + 1;
  if (!reserve(&b->context, size)) return refuse(b, REFUSED_MEMORY);
  append(&b->context, text, size);
}

static const char *encoding_of(bridge *b) {
  xmlCharEncodingHandlerPtr decoder = b->parser->input->buf->encoder;
  return decoder ? decoder->name : "UTF-8";
}

static void note_context(bridge *b, int namespace_count, const xmlChar **namespaces) {
  add_context(b, BAD_CAST xmlParserVersion);
  add_context(b, b->parser->version);
  add_context(b, BAD_CAST encoding_of(b));
  for (int i = 0; i < 2 * namespace_count; i++) add_context(b, namespaces[i]);
}

// In these encodings an ASCII byte is always that character, and no byte changes
// the meaning of later ones.
static int can_skip_bytes(bridge *b) {
  const char *starts[] = {"UTF-8", "US-ASCII", "ISO-8859-", "windows-1250", "windows-1251", "windows-1252"};
  for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
    if (!xmlStrncasecmp(BAD_CAST encoding_of(b), BAD_CAST starts[i], strlen(starts[i]))) return 1;
  return 0;
}

// After one unexpected element libxml2 stops validating the rest of its
// parent, so unknown names never reach the validator.
static void on_start(void *data, const xmlChar *text, const xmlChar *prefix, const xmlChar *uri, int namespace_count,
                     const xmlChar **namespaces, int count, int defaulted, const xmlChar **attributes) {
  bridge *b = data;
  if (b->stopped) return;
  // XML forbids this contradiction, but older libxml2 garbles the text instead.
  if (!b->depth && b->has_utf8_mark && b->parser->input->buf->encoder) return refuse(b, REFUSED_ENCODING);
  if (b->depth + b->unknown_depth >= MAX_DEPTH) return refuse(b, REFUSED_DEPTH);
  if (count > MAX_ATTRIBUTES || namespace_count > MAX_ATTRIBUTES) return refuse(b, REFUSED_TAG);
  if (b->unknown_depth) {
    b->unknown_depth++;
    return;
  }
  if (!b->depth) note_context(b, namespace_count, namespaces);
  if (b->depth == 1) b->root_children++;
  int line = line_of_tag(b), id = -1;
  int ours = xmlStrEqual(uri, b->uri);
  if (ours && b->depth) {
    name *parent = &b->names[b->open[b->depth - 1]];
    id = find(b, parent->first_child, parent->children, text);
  } else if (ours && b->name_count) {
    id = find(b, 0, 1, text);
  }
  if (!b->plug && b->value.length) emit(b, EVENT_STRAY_TEXT, 0, line, b->value.data, b->value.length);
  if (id >= 0) {
    emit(b, EVENT_START, id, line, NULL, 0);
  } else {
    unknown(b, EVENT_UNKNOWN_ELEMENT, line, text, ours && b->depth ? NULL : uri);
    if (b->plug) {
      b->unknown_depth = 1;
      return;
    }
    id = b->name_count; // the spare name: it has a value, and nothing else that is known
  }
  b->open[b->depth++] = id;
  b->value.length = 0;
  b->stray_reported = 0;

  name *element = &b->names[id], *previous = element;
  const xmlChar *forwarded[MAX_ATTRIBUTES * ATTRIBUTE_FIELDS], **next = forwarded;
  short_value *memories[MAX_ATTRIBUTES], values[MAX_ATTRIBUTES];
  int fresh = 0;
  for (; count--; attributes += ATTRIBUTE_FIELDS) {
    // Feeds give attributes in the same order each time.
    id = previous->next_attribute;
    if (attributes[URI]) id = -1;
    else if (!id || b->names[id].text != attributes[LOCAL_NAME])
      id = find(b, element->first_attribute, element->attributes, attributes[LOCAL_NAME]);
    if (id < 0) {
      if (is_schema_hint(attributes)) continue;
      unknown(b, EVENT_UNKNOWN_ATTRIBUTE, line, attributes[LOCAL_NAME], attributes[URI]);
      if (!b->plug) emit(b, EVENT_STRAY_TEXT, 0, line, attributes[VALUE], attributes[VALUE_END] - attributes[VALUE]);
      continue;
    }
    previous->next_attribute = id;
    name *attribute = &b->names[id];
    previous = attribute;
    memcpy(next, attributes, ATTRIBUTE_FIELDS * sizeof *next);
    if (attribute->flags & NAME_TRIMMED) trim(&next[VALUE], &next[VALUE_END]);
    size_t length = next[VALUE_END] - next[VALUE];
    emit(b, EVENT_ATTRIBUTE, id, line, next[VALUE], length);
    if (!length && !(attribute->flags & NAME_REQUIRED)) continue;
    short_value *memory = memories[fresh] = memory_for(attribute, next[VALUE], length, &values[fresh]);
    if (memory && memory->low == values[fresh].low && memory->high == values[fresh].high) continue;
    fresh += memory != NULL;
    next += ATTRIBUTE_FIELDS;
  }
  if (!b->plug) return;
  b->starting = 1;
  b->validator->startElementNs(b->validator_data, text, NULL, b->uri, 0, NULL, (next - forwarded) / ATTRIBUTE_FIELDS, 0, forwarded);
  b->starting = 0;
  while (!b->suspect_depth && fresh--) *memories[fresh] = values[fresh];
}

static void on_text(void *data, const xmlChar *text, int length) {
  bridge *b = data;
  if (b->stopped || b->unknown_depth || !b->depth) return;
  b->last_line = line_now(b);
  if (b->names[b->open[b->depth - 1]].flags & NAME_HAS_VALUE) {
    if (b->value.length + length > b->max_value) return refuse(b, REFUSED_VALUE);
    if (!reserve(&b->value, length + 1)) return refuse(b, REFUSED_MEMORY);
    return append(&b->value, text, length);
  }
  const xmlChar *end = text + length, *last = end;
  trim(&text, &last);
  if (text < last && !b->plug) {
    emit(b, EVENT_STRAY_TEXT, 0, line_now(b), text, last - text);
  } else if (text < last && !b->stray_reported) {
    int line = line_now(b);
    for (; text < end; text++) line -= *text == '\n';
    b->stray_reported = 1;
    emit(b, EVENT_STRAY_TEXT, 0, line, NULL, 0);
  }
}

static void on_end(void *data, const xmlChar *text, const xmlChar *prefix, const xmlChar *uri) {
  bridge *b = data;
  if (b->stopped) return;
  if (b->unknown_depth) {
    b->unknown_depth--;
    b->root_closed = !b->unknown_depth && !b->depth;
    return;
  }
  const xmlChar *from = BAD_CAST b->value.data, *to = from + b->value.length;
  b->depth--;
  if (b->names[b->open[b->depth]].flags & NAME_TRIMMED) trim(&from, &to);
  emit(b, EVENT_END, 0, line_now(b), from, to - from);
  if (b->plug && from < to) {
    *(xmlChar *)to = 0;
    b->validator->characters(b->validator_data, from, to - from);
  }
  if (b->plug) b->validator->endElementNs(b->validator_data, text, NULL, b->uri);
  b->value.length = 0;
  b->stray_reported = 0;
  b->root_closed = !b->depth;
  if (b->depth == 1) b->child_end = b->offset;
  if (b->depth < b->suspect_depth) b->suspect_depth = 0;
}

static void on_doctype(void *data, const xmlChar *name, const xmlChar *public_id, const xmlChar *system_id) {
  refuse(data, REFUSED_DOCTYPE);
}

static void report(bridge *b, int kind, const xmlError *error) {
  const char *message = error->message ? error->message : "";
  emit(b, kind, error->code, line_now(b), message, strlen(message));
}

static void on_fault(void *data, const xmlError *error) {
  bridge *b = data;
  if (error->level == XML_ERR_WARNING) return;
  int depth = b->depth - (error->code == XML_SCHEMAV_ELEMENT_CONTENT && b->starting); // a misplaced child is its parent's fault
  if (b->starting && !b->suspect_depth) b->suspect_depth = depth ? depth : 1;
  report(b, EVENT_FAULT, error);
}

// Some versions of libxml2 stop at a byte that they cannot decode, and say nothing until the end of the file.
static int stopped_decoding(bridge *b) {
  const size_t longest_character = 4;
  xmlParserInputPtr in = b->parser->input;
  return in && in->buf && in->buf->raw && xmlBufUse(in->buf->raw) >= longest_character;
}

static void on_syntax_error(void *data, const xmlError *error) {
  bridge *b = data;
  if (error->level == XML_ERR_WARNING) return;
  if (b->ending && stopped_decoding(b)) return emit(b, EVENT_BROKEN, XML_ERR_INVALID_ENCODING, line_now(b), NULL, 0);
  if (b->ending && b->depth) return emit(b, EVENT_REFUSED, REFUSED_CUT_SHORT, line_now(b), NULL, 0);
  if (error->code == XML_ERR_DOCUMENT_END && !b->root_closed)
    return emit(b, EVENT_BROKEN, XML_ERR_DOCUMENT_EMPTY, line_now(b), NULL, 0);
  report(b, EVENT_BROKEN, error);
}

static void stay_quiet(void *data, const xmlError *error) {}
static void say_nothing(void *data, const char *format, ...) {}

bridge *bridge_new(uintptr_t schema, int names, size_t max_value) {
  bridge *b = calloc(1, sizeof *b);
  if (!b) return NULL;
  xmlSAXHandler ours = {
      .initialized = XML_SAX2_MAGIC,
      .startElementNs = on_start,
      .endElementNs = on_end,
      .characters = on_text,
      .ignorableWhitespace = on_text,
      .cdataBlock = on_text,
      .internalSubset = on_doctype,
      .serror = (xmlStructuredErrorFunc)on_syntax_error, // the error is const from 2.12 on
  };
  b->max_value = max_value;
  b->name_count = names;
  b->names = calloc(names + 1, sizeof *b->names);
  if (b->names) b->names[names].flags = NAME_HAS_VALUE;
  b->parser = xmlCreatePushParserCtxt(&ours, b, NULL, 0, NULL);
  if (schema) b->validation = xmlSchemaNewValidCtxt((xmlSchemaPtr)schema);
  if (b->validation) {
    xmlSchemaSetValidStructuredErrors(b->validation, (xmlStructuredErrorFunc)on_fault, b);
    b->plug = xmlSchemaSAXPlug(b->validation, &b->validator, &b->validator_data);
  }
  if (!b->names || !b->parser || (schema && !b->plug) || !reserve(&b->events, 2 * sizeof(event))) {
    bridge_free(b);
    return NULL;
  }
  xmlCtxtUseOptions(b->parser, XML_PARSE_NONET);
  return b;
}

void bridge_qualify(bridge *b, char *uri, int length) { b->uri = xmlDictLookup(b->parser->dict, BAD_CAST uri, length); }

void bridge_declare(bridge *b, int id, const char *text, int length, name outline) {
  b->names[id] = outline;
  b->names[id].text = xmlDictLookup(b->parser->dict, BAD_CAST text, length);
}

static int stands_between_records(bridge *b) {
  xmlParserInputPtr in = b->parser->input;
  if (b->stopped || b->depth != 1 || b->unknown_depth || b->suspect_depth || !b->root_children) return 0;
  if (b->parser->instate != XML_PARSER_CONTENT || in->cur != in->end) return 0;
  return (!in->buf->raw || !xmlBufUse(in->buf->raw)) && can_skip_bytes(b);
}

// Five bytes mean nothing in Windows-1252. libxml2 2.15 makes control characters of them, where earlier versions refuse them.
static const char *meaningless_byte(bridge *b, const char *chunk, int length) {
  xmlParserInputPtr in = b->parser->input;
  if (!in || !in->buf || xmlStrcasecmp(BAD_CAST encoding_of(b), BAD_CAST "windows-1252")) return NULL;
  for (int i = 0; i < length; i++)
    if (chunk[i] & 0x80 && strchr("\x81\x8d\x8f\x90\x9d", chunk[i])) return chunk + i;
  return NULL;
}

static int count_lines(const char *from, const char *to) {
  int count = 0;
  for (; from < to; from++) count += *from == '\n';
  return count;
}

place bridge_feed(bridge *b, const char *chunk, int length, int last) {
  b->ending = last;
  int first_line = line_now(b);
  if (!b->fed) b->has_utf8_mark = length >= 3 && !memcmp(chunk, "\xef\xbb\xbf", 3);
  b->fed = 1;
  // A failed decoding goes to the thread's handler, which would print it.
  xmlSetStructuredErrorFunc(NULL, (xmlStructuredErrorFunc)stay_quiet);
  xmlSetGenericErrorFunc(NULL, say_nothing);
  int code = xmlParseChunk(b->parser, chunk, length, last);
  xmlSetGenericErrorFunc(NULL, NULL);
  xmlSetStructuredErrorFunc(NULL, NULL);

  // A bad byte, or a file cut short, may show only here.
  xmlParserInputPtr in = b->parser->input;
  const char *bad = meaningless_byte(b, chunk, length);
  if (code) emit(b, EVENT_BROKEN, code, line_now(b), NULL, 0);
  else if (bad) emit(b, EVENT_BROKEN, XML_ERR_INVALID_ENCODING, first_line + count_lines(chunk, bad), NULL, 0);
  else if (last && !b->root_closed) refuse(b, REFUSED_CUT_SHORT);
  // After a bare ampersand the parser would wait for a semicolon to the end of the file.
  else if (in && in->cur < in->end && in->cur[0] == '&' && memchr(in->cur, '<', in->end - in->cur))
    emit(b, EVENT_BROKEN, XML_ERR_ENTITYREF_SEMICOL_MISSING, line_now(b), NULL, 0);
  // libxml2's work on one tag, and on its dictionary, is quadratic.
  else if (in && in->end - in->cur > MAX_TAG_BYTES && in->cur[0] == '<' && in->cur[1] != '!') refuse(b, REFUSED_TAG);
  else if (xmlDictSize(b->parser->dict) > b->name_count + MAX_NAMES) refuse(b, REFUSED_NAMES);

  place now = {.line = line_now(b), .stopped = b->stopped, .between = stands_between_records(b)};
  now.at_child_end = now.between && b->child_end == in->consumed + (in->cur - in->base);
  now.root_children = b->root_children;
  return now;
}

void bridge_take(bridge *b, buffer *events, buffer *text) {
  *events = b->events;
  *text = b->text;
  b->events.length = b->text.length = 0;
}

buffer bridge_context(bridge *b) { return b->context; }

void bridge_jump(bridge *b, int line, const char *skipped, int length, uint32_t bytes) {
  b->parser->input->line = line;
  if (!length) return;
  emit(b, EVENT_SKIPPED, 0, line, skipped, length);
  if (!b->stopped) ((event *)(b->events.data + b->events.length))[-1].advance = bytes;
}

void bridge_note_digest(bridge *b, const char *digest, int length) { emit(b, EVENT_DIGEST, 0, 0, digest, length); }

void bridge_free(bridge *b) {
  if (b->plug) xmlSchemaSAXUnplug(b->plug);
  if (b->validation) xmlSchemaFreeValidCtxt(b->validation);
  if (b->parser) {
    xmlFreeDoc(b->parser->myDoc);
    xmlFreeParserCtxt(b->parser);
  }
  for (int id = 0; b->names && id < b->name_count; id++) free(b->names[id].valid);
  free(b->names);
  free(b->value.data);
  free(b->events.data);
  free(b->text.data);
  free(b->context.data);
  free(b);
}
