package main

import (
	"fmt"
	"io"
	"net/http"
)

func (r *rig) get(url string) []byte {
	body, err := fetch(url)
	r.check(err)
	return body
}

func fetch(url string) ([]byte, error) {
	response, err := http.Get(url)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s: %s", url, response.Status, body)
	}
	return body, err
}
