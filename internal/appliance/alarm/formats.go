package alarm

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Formats are the forms in which a webhook can get an alarm. The first is the Alarm itself.
var Formats = []string{"json", teams, googleChat}

const (
	teams      = "teams"
	googleChat = "google-chat"
)

// teamsCard is a message with an Adaptive Card, as a Teams workflow takes it. Unlike a TextBlock, a TextRun is never read as Markdown.
const teamsCard = `{"type": "message", "attachments": [{
	"contentType": "application/vnd.microsoft.card.adaptive",
	"contentUrl": null,
	"content": {
		"$schema": "http://adaptivecards.io/schemas/adaptive-card.json", "type": "AdaptiveCard", "version": "1.2",
		"body": [{"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": %s}]}]
	}
}]}`

// asChatText keeps a file's name from becoming a mention or a link, and from ending the block that it is shown in.
var asChatText = strings.NewReplacer("<", "‹", "`", "'").Replace

func (a Alarm) bodyIn(format string) ([]byte, error) {
	// Both services refuse a message of about 30 KB.
	text := fmt.Sprintf("%.4000s", a.Text)
	switch format {
	case teams:
		quoted, err := json.Marshal(text)
		return fmt.Appendf(nil, teamsCard, quoted), err
	case googleChat: // which refuses any field that it does not know
		return json.Marshal(map[string]string{"text": "```" + asChatText(text) + "```"})
	}
	return json.Marshal(a)
}
