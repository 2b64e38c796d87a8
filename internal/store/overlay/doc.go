// Package overlay keeps the tax overlay: rules that give an item a tax group, or a
// store a geocode, where the feed gives none. It reads the rules from a spreadsheet,
// stores them, and makes the stored rows follow them.
package overlay
