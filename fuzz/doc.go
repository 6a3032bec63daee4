// Package fuzz holds the fuzz targets that reach the guard through its public
// API. go test runs their seeds; to search for more, name one:
//
//	go test ./fuzz -run '^$' -fuzz FuzzReader -fuzztime 5m
package fuzz
