// Package price says what a till charges for an item and why, how that changes over
// time, and which prices an import has moved.
package price
