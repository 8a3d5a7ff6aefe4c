"""Remedies name the pages' controls, since pages show them too. This adds the way at the prompt."""

AT_THE_PROMPT = {
    "verify and repair": "rig verify --repair",
    "repair takes it from the backup": "rig verify --repair",
    "verify the study": "rig verify",
    "back up now": "rig backup",
    "choose a backup folder": "rig backup DEST --remember",
    "start anew there": "rig backup DEST --new",
    "repair from another backup": "rig verify --repair --from BACKUP",
    "settle them in review": "rig review",
    "choose to leave them out": "--omit-unsettled",
    "export the tray photos alone": "--parts fullimages",
    "needs a title, authors and a licence": "--title, --author, --licence",
    "confirm that it is meant": "--anyway",
    "keep the boxes that it leaves out": "--merge",
    "choose to replace it": "--replace",
    "confirm the unusual date": "--unusual-date",
    "say when it was taken": "--taken-at",
    "say when the first was taken": "--taken-at",
    "a time to use in place of its own": "--taken-at TIME --override-dates",
    "record that they are replaced": "rig relabelled BOX",
    "calibrate with it": "rig calibrate PHOTO",
    "adopt it on the page test shot": "rig init DIR --like PHOTO, for a new study",
    "give the year of the first photo": "--year",
    "print the target": "rig target OUT.pdf",
    "import the card": "rig import FOLDER",
    "wait until it is measured": "rig measure",
}


def with_hints(text: str) -> str:
    lower = text.lower()
    hints = [f"At the prompt: {way}" for words, way in AT_THE_PROMPT.items() if words in lower]
    return "\n".join([text, *dict.fromkeys(hints)])
