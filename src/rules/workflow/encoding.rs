//! Files as people really save them: with a BOM, CRLF, or in UTF-16.

/// The text of a file, with `\n` line ends and no BOM, or why it is not text.
pub fn decode(bytes: &[u8]) -> Result<String, String> {
    let (text, encoding, is_damaged) = encoding_rs::UTF_8.decode(bytes);
    if let Some(place) =
        text.find(|c| c == '\0' || (is_damaged && c == char::REPLACEMENT_CHARACTER))
    {
        let line = text[..place].split('\n').count();
        return Err(format!("line {line} is not {} text; save the file as UTF-8", encoding.name()));
    }
    Ok(if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n")
    } else {
        text.into_owned()
    })
}
