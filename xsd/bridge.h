// The bridge joins libxml2's push parser to its schema validator, and turns a
// chunk of XML into a list of events, so that Go is entered once per chunk.
#ifndef DIMP_BRIDGE_H
#define DIMP_BRIDGE_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

enum {
  EVENT_START,             // id: the declaration
  EVENT_ATTRIBUTE,         // id: the declaration; text: the value
  EVENT_END,               // text: the element's value
  EVENT_UNKNOWN_ELEMENT,   // text: the name. Its content gives no events, unless verbatim
  EVENT_UNKNOWN_ATTRIBUTE, // text: the name. If verbatim, its value follows as stray text
  EVENT_STRAY_TEXT,        // text: if verbatim, the text
  EVENT_DIGEST,            // text: the digest of the record that has just ended
  EVENT_SKIPPED,           // text: records that the parser was not shown; advance: their bytes
  EVENT_FAULT,  // against the start tag or the end just before; id, text: libxml2's code and message
  EVENT_BROKEN, // the last event; id, text: libxml2's code and message
  EVENT_REFUSED // the last event; id: one of the reasons below
};

enum { REFUSED_DOCTYPE, REFUSED_ENCODING, REFUSED_DEPTH, REFUSED_TAG, REFUSED_VALUE, REFUSED_NAMES, REFUSED_CUT_SHORT, REFUSED_MEMORY };

enum { MAX_DEPTH = 64, MAX_ATTRIBUTES = 256, MAX_TAG_BYTES = 256 << 10, MAX_NAMES = 10000 };

typedef struct {
  uint16_t kind, id;
  int32_t line;
  uint32_t length;  // of its text, which follows that of the event before
  uint32_t advance; // bytes of XML since the last event
} event;

enum { NAME_HAS_VALUE = 1, NAME_TRIMMED = 2, NAME_REQUIRED = 4, NAME_REMEMBERS = 8 };

// Valid values of one attribute, each with its length in its last byte.
enum { REMEMBERED_VALUES = 256, LONGEST_REMEMBERED = 15 };
typedef struct {
  uint64_t low, high;
} short_value;

typedef struct {
  const unsigned char *text;
  int flags, first_attribute, attributes, first_child, children;
  int next_attribute; // the one that last followed it
  short_value *valid;
} name;

typedef struct {
  char *data;
  size_t length, capacity;
} buffer;

typedef struct bridge bridge;

// With no schema the bridge is verbatim: it validates nothing and drops nothing.
bridge *bridge_new(uintptr_t schema, int names, size_t max_value);
// bridge_qualify says in which namespace the schema's elements are.
void bridge_qualify(bridge *b, char *uri, int length);
void bridge_declare(bridge *b, int id, const char *text, int length, name outline);

// Where the parser stands after a piece of the file.
typedef struct {
  int line;
  int stopped;
  // It has read a child of the root, stands before the next one, and has no byte pending.
  // This is never so in an encoding in which bytes cannot be skipped.
  int between;
  int at_child_end;     // the last byte was that of such a child's end tag
  size_t root_children; // how many have started
} place;

place bridge_feed(bridge *b, const char *piece, int length, int last);
// bridge_take hands over the events so far. They are good until the next call on the bridge.
void bridge_take(bridge *b, buffer *events, buffer *text);
// bridge_context gives what the file's first line and root say that bears on its records.
buffer bridge_context(bridge *b);
// bridge_jump moves a parser that stands between records to a later line.
void bridge_jump(bridge *b, int line, const char *skipped, int length, uint32_t bytes);
void bridge_note_digest(bridge *b, const char *digest, int length);
void bridge_free(bridge *b);

// Between these two calls libxml2 can load the offered files and nothing else,
// and this thread's first error is kept. The caller frees what end returns.
void sources_begin(void);
void sources_offer(char *uri, void *content, int length);
char *sources_end(void);

#endif
