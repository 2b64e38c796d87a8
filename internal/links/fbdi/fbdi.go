// Package fbdi turns CSV files into File-Based Data Import packages for Oracle Cloud ERP.
package fbdi
